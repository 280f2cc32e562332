#include <utility>

#include "base/strings.h"
#include "compat/streamer/paths.h"
#include "compat/streamer/sources.h"

namespace levada::compat::streamer {
namespace {

void AddFolder(Job& job, const Setting* said, Options& options) {
  const std::optional<std::string> path = job.PathIn(said);
  if (!path) return;
  options.Add("url", FolderUrlOf(*path), said->place);
  job.AddStoreOptions(*path, options);
}

/// The options of Spark's CSV reader.
void TranslateCsv(Job& job, Options& options) {
  job.Use(".csv.");
  const auto key = [&](std::string_view name) { return job.Key({fmt::format(".csv.{}", name)}); };
  const Setting* separator = job.Take({".csv.sep", ".csv.delimiter"});
  if (separator == nullptr) {
    options.Add("delimiter", ",");
  } else {
    const bool is_hives = separator->text == "\\u0001" || separator->text == "\\001";
    options.Add("delimiter", is_hives ? "\x01" : separator->text, separator->place);
  }
  if (!job.TakeFlag({".csv.header"})) options.Add("header", "false");
  options.Add("spark_names", "true");
  options.Add("skip_lines", "0");
  options.Add("units_row", "keep");
  options.Add("totals", "keep");
  options.Copy("charset", job.Take({".csv.encoding", ".csv.charset"}));
  options.Copy("null_text", job.Take({".csv.nullValue"}));

  const auto allow_only = [&](std::string_view name, std::string_view value) {
    const Setting* said = job.props.Take(key(name));
    if (said == nullptr || EqualsIgnoringCase(said->text, value)) return;
    job.findings.Refuse(*said, fmt::format("levada reads CSV only as if this were {}", value));
  };
  allow_only("quote", "\"");
  const Setting* escape = job.props.Take(key("escape"));
  if (escape == nullptr || escape->text == "\\") {
    options.Add("backslashes", "true");
  } else {
    allow_only("escape", "\"");
  }
  allow_only("dateFormat", "yyyy-MM-dd");
  allow_only("timestampFormat", "yyyy-MM-dd HH:mm:ss");
  allow_only("ignoreLeadingWhiteSpace", "false");
  allow_only("ignoreTrailingWhiteSpace", "false");
  for (const char* name : {"inferSchema", "enforceSchema", "samplingRatio", "multiLine", "mode", "maxColumns",
                           "maxCharsPerColumn"}) {
    job.props.Ignore({key(name)});
  }
}

}  // namespace

TranslatedSource TranslateFiles(Job& job, const SourceRequest& request) {
  const bool is_pull = request.class_name == "HiveIncrPullSource";
  const std::string format =
      is_pull ? "avro" : AsciiLower(request.class_name.substr(0, request.class_name.find("DFS")));
  TranslatedSource source{.takes_schema = format != "parquet" && format != "orc"};
  Options& options = source.options;
  AddFolder(job, job.Require({is_pull ? ".source.incrpull.root" : ".source.dfs.root"}), options);
  options.Add("format", format);
  options.Add("changed", "reread");
  if (source.takes_schema && !request.schema.list.empty()) {
    options.list.append_range(request.schema.list);
    // Spark takes a CSV file's cells by their places, so there a name that the schema lacks may be a slip.
    if (format != "csv") options.Add("extra_fields", "drop");
  }
  if (format == "csv") TranslateCsv(job, options);
  if (is_pull) options.Add("streamer_position", "folder");
  AddRounds(job, is_pull ? std::nullopt : SourceLimit(job), options);
  return source;
}

TranslatedSource TranslateBootstrap(Job& job, const std::vector<std::string>& partition_columns) {
  TranslatedSource source{.load = "bootstrap"};
  Options& options = source.options;
  AddFolder(job, job.Require({"hoodie.bootstrap.base.path"}), options);
  options.Add("format", "parquet");
  options.Add("folder_columns", "true");
  if (!partition_columns.empty())
    options.list.push_back(MakeList("folder_names", {"command line"}, partition_columns));
  options.Add("rounds", "true");
  options.Add("streamer_position", "fixed");

  const Setting* selector = job.Take({"hoodie.bootstrap.mode.selector"});
  if (selector == nullptr || ShortName(selector->text) != "FullRecordBootstrapModeSelector") {
    job.findings.notes.emplace_back(
        "every record is copied, so the table will not need the files that it came from");
  }
  for (const char* key :
       {"hoodie.bootstrap.full.input.provider", "hoodie.bootstrap.partitionpath.translator.class"}) {
    const Setting* said = job.Take({key});
    if (said == nullptr || (said->text.starts_with("org.apache.hudi.") && !said->text.contains("Orc")))
      continue;
    job.findings.Refuse(*said, fmt::format("levada has no {}", ShortName(said->text)));
  }
  return source;
}

}  // namespace levada::compat::streamer
