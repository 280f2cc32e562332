#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "compat/streamer/sink.h"

namespace levada::compat::streamer {
namespace {

/// Empty if none is named.
std::string KeyGenerator(Job& job) {
  const Setting* said = job.Take({"hoodie.datasource.write.keygenerator.class",
                                  "hoodie.bootstrap.keygen.class", "hoodie.table.keygenerator.class"});
  const Setting* type = job.Take({"hoodie.datasource.write.keygenerator.type", "hoodie.bootstrap.keygen.type",
                                  "hoodie.table.keygenerator.type"});
  if (said == nullptr) said = type;
  if (said == nullptr) return "";
  static const RE2 kKnown(
      "(simple|complex|timestamp|custom|non_?partition)(?:ed|based)?(?:_?avro)?(?:keygenerator)?");
  std::string name;
  if (RE2::FullMatch(AsciiLower(ShortName(said->text)), kKnown, &name)) {
    return name.starts_with("non") ? "nonpartitioned" : name;
  }
  job.findings.Refuse(*said, fmt::format("levada has no key generator {}", ShortName(said->text)),
                      "it has the simple, complex, timestamp, custom and non-partitioned ones");
  return "";
}

std::string TimeKey(Job& job, std::string_view name) {
  return job.Key(
      {fmt::format("hoodie.keygen.timebased.{}", name), fmt::format(".keygen.timebased.{}", name)});
}

std::string_view TimeUnit(Job& job) {
  job.props.Require(TimeKey(job, "timestamp.type"));
  const std::string_view type = job.props.TakeChoice(
      TimeKey(job, "timestamp.type"),
      {"UNIX_TIMESTAMP", "EPOCHMILLISECONDS", "EPOCHMICROSECONDS", "SCALAR", "DATE_STRING", "MIXED"});
  const std::string_view unit =
      job.props.TakeChoice(TimeKey(job, "timestamp.scalar.time.unit"),
                           {"seconds", "milliseconds", "microseconds", "minutes", "hours", "days"});
  if (type == "EPOCHMILLISECONDS" || (type == "SCALAR" && unit == "milliseconds")) return "ms";
  if (type == "EPOCHMICROSECONDS" || (type == "SCALAR" && unit == "microseconds")) return "us";
  return type == "SCALAR" && unit != "seconds" ? unit : "s";
}

/// Adds how times are read, and returns the pattern of their folders.
std::string TranslateTimes(Job& job, Options& sink) {
  const auto take = [&](std::string_view name) { return job.props.Take(TimeKey(job, name)); };
  sink.Add("time_unit", std::string(TimeUnit(job)));

  const Setting* separator = take("input.dateformat.list.delimiter.regex");
  if (const Setting* formats = take("input.dateformat")) {
    std::string text = formats->text;
    const RE2 between(separator == nullptr ? "," : separator->text, RE2::Quiet);
    if (!between.ok()) job.findings.Refuse(*separator, "is not a regular expression");
    RE2::GlobalReplace(&text, between, "\n");
    const std::vector<std::string_view> items = SplitList(text, '\n');
    sink.list.push_back(MakeList("time_formats", formats->place, {items.begin(), items.end()}));
  }
  const Setting* both = take("timezone");
  const Setting* input = take("input.timezone");
  const Setting* output = take("output.timezone");
  sink.Copy("time_input_zone", both != nullptr ? both : input);
  sink.Copy("time_zone", both != nullptr ? both : output);
  if (both == nullptr && output == nullptr) sink.Add("time_zone", "input");

  const Setting* pattern = job.props.Require(TimeKey(job, "output.dateformat"));
  return pattern == nullptr ? "" : pattern->text;
}

void TranslatePartitions(Job& job, std::string_view generator, Options& sink) {
  const Setting* said =
      job.Take({"hoodie.datasource.write.partitionpath.field", "hoodie.table.partition.fields"});
  if (said == nullptr || generator == "nonpartitioned") return;
  std::vector<std::string> fields;
  std::optional<std::string> pattern;
  for (const std::string_view item : SplitList(said->text, ',')) {
    const std::string_view name = TrimSpace(item.substr(0, item.find(':')));
    const std::string type = item.contains(':') ? AsciiLower(TrimSpace(item.substr(item.find(':') + 1))) : "";
    if (item.contains(':') && type != "simple" && type != "timestamp") {
      job.findings.Refuse(*said, fmt::format("the type of {} is neither SIMPLE nor TIMESTAMP", name));
    }
    fields.emplace_back(name);
    if (type != "timestamp" && generator != "timestamp") continue;
    if (!pattern) pattern = TranslateTimes(job, sink);
    fields.back() += ":" + *pattern;
  }
  if (generator.empty() && said->text.contains(':')) sink.Add("key_generator", "custom", said->place);
  sink.list.push_back(MakeList("partition", said->place, fields));
}

void TranslateIndex(Job& job, Options& sink) {
  const std::string_view index = job.props.TakeChoice(
      "hoodie.index.type", {"SIMPLE", "BLOOM", "INMEMORY", "RECORD_LEVEL_INDEX", "BUCKET", "GLOBAL_SIMPLE",
                            "GLOBAL_BLOOM", "GLOBAL_RECORD_LEVEL_INDEX", "RECORD_INDEX"});
  if (index == "BUCKET") {
    job.props.TakeChoice("hoodie.index.bucket.engine", {"SIMPLE"});
    constexpr std::int64_t kUsualBuckets = 256;
    const auto buckets = job.NumberIn(job.Take({"hoodie.bucket.index.num.buckets"}), 1);
    sink.Add("buckets", std::to_string(buckets.value_or(kUsualBuckets)));
    sink.Copy("bucket_key", job.Take({"hoodie.bucket.index.hash.field"}));
  } else if (index.starts_with("GLOBAL") || index == "RECORD_INDEX") {
    sink.Add("global_keys", "true");
    const char* kind = index.contains("RECORD") ? "record" : (index.contains("BLOOM") ? "bloom" : "simple");
    const std::string moves = fmt::format("hoodie.{}.index.update.partition.path", kind);
    if (index.contains("RECORD") && job.Take({moves}) == nullptr) {
      job.findings.notes.push_back(
          fmt::format("a row moves when its partition changes, as with {}=true", moves));
    }
    job.props.RefuseUnless(moves, true, "levada moves a row whose partition changes");
  }
}

}  // namespace

void TranslateKeys(Job& job, Options& sink) {
  sink.Copy("key", job.Take({"hoodie.datasource.write.recordkey.field", "hoodie.table.recordkey.fields"}));
  const std::string generator = KeyGenerator(job);
  if (!generator.empty()) sink.Add("key_generator", generator);
  job.CopyFlag("key_names", {"hoodie.write.complex.keygen.new.encoding"}, sink, true);
  if (job.TakeFlag({"hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled"})) {
    sink.Add("timestamp_keys", "text");
  }
  TranslatePartitions(job, generator, sink);
  job.CopyFlag("hive_style", {"hoodie.datasource.write.hive_style_partitioning"}, sink);
  sink.Add("url_encode",
           job.TakeFlag({"hoodie.datasource.write.partitionpath.urlencode"}) ? "true" : "false");
  job.CopyFlag("drop_partition_columns", {"hoodie.datasource.write.drop.partition.columns"}, sink);
  TranslateIndex(job, sink);
}

std::vector<std::string> PartitionColumns(const Options& sink) {
  std::vector<std::string> columns;
  const auto partition = std::ranges::find(sink.list, "partition", &Setting::key);
  if (partition == sink.list.end()) return columns;
  for (const Setting& field : partition->children)
    columns.push_back(field.text.substr(0, field.text.find(':')));
  return columns;
}

}  // namespace levada::compat::streamer
