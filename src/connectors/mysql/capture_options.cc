#include "connectors/mysql/capture_options.h"

namespace levada::mysql {

void CaptureOptions::Declare(OptionSet& options) {
  options.Add("tables", &tables,
              "The tables to capture, as DATABASE.TABLE with shell wildcards, or as /REGEX/. A name with no "
              "dot is in the "
              "URL's database. "
              "By default all of that database, or of the server.");
  options.Add("exclude", &exclude, "Tables to leave out, in the same form.");
  options.AddChoice(
      "on_gap", &on_gap, {"stop", "copy", "skip"},
      "What to do when the binlog lacks changes that happened: stop and say so, truncate and copy the "
      "tables again (which needs a server), or warn and go on.");
}

SpillOptions SpillOptionsOf(const SourceRun& run) {
  return {.memory = run.memory / 4, .directory = run.spill_directory};
}

}  // namespace levada::mysql
