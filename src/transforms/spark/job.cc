#include "transforms/spark/job.h"

#include "base/file.h"
#include "base/strings.h"
#include "transforms/spark/time_pattern.h"

namespace levada::transforms::spark {
namespace {

constexpr std::size_t kLongestScript = 1 << 20;

}  // namespace

void Job::Declare(OptionSet& options) {
  options.Add("query", &text, "Spark SQL: a query, after any statements that make temporary views.");
  options.Add("file", &file, "A file that holds the same, in place of `query`.");
  options.AddParsed(
      "time_zone", "ZONE", zone,
      [this](std::string_view name) -> Result<void> {
        LEVADA_TRY(ParseZone(TrimSpace(name)));
        zone = TrimSpace(name);
        return {};
      },
      "What Spark calls spark.sql.session.timeZone.");
}

Result<void> Job::Prepare() {
  if (text.empty() == file.empty()) return Fail(ErrorKind::kConfig, "it needs either `query` or `file`");
  if (!file.empty()) {
    Result<std::string> read = ReadFile(file, kLongestScript);
    if (!read) return std::move(read).error().As(ErrorKind::kConfig);
    text = *std::move(read);
  }
  if (text.size() > kLongestScript) return Fail(ErrorKind::kConfig, "the SQL is longer than 1 MiB");
  script = LEVADA_TRY(Script::Parse(text));
  return {};
}

}  // namespace levada::transforms::spark
