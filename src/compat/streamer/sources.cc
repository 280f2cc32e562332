#include "compat/streamer/sources.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "compat/streamer/paths.h"
#include "compat/streamer/transformers.h"

namespace levada::compat::streamer {
namespace {

bool MentionsMetaColumn(const Setting& setting) {
  static const RE2 kMeta("(?i)_hoodie_(commit_time|commit_seqno|record_key|partition_path|file_name)");
  return setting.key == "file" || RE2::PartialMatch(setting.text, kMeta) ||
         std::ranges::any_of(setting.children, MentionsMetaColumn);
}

TranslatedSource TranslateHudi(Job& job, const SourceRequest& request) {
  TranslatedSource source;
  Options& options = source.options;
  const Setting* said = job.Require({".source.hoodieincr.path"});
  if (const std::optional<std::string> path = job.PathIn(said)) {
    options.Add("url", HudiUrlOf(*path), said->place);
    job.AddStoreOptions(*path, options);
  }
  options.Add("deletes", "ignore");
  const bool was_latest = job.TakeFlag({".source.hoodieincr.read_latest_on_missing_ckpt"});
  const std::string_view strategy =
      job.props.TakeChoice(job.Key({".source.hoodieincr.missing.checkpoint.strategy"}),
                           {"READ_UPTO_LATEST_COMMIT", "READ_LATEST"});
  if (was_latest || strategy == "READ_LATEST") options.Add("start", "latest_commit");
  source.has_meta_columns = !job.TakeFlag({".source.hoodieincr.drop.all.meta.fields.from.source"}) &&
                            std::ranges::any_of(request.transforms, MentionsMetaColumn);
  if (source.has_meta_columns) options.Add("meta_columns", "true");
  AddRounds(job, job.NumberIn(job.Take({".source.hoodieincr.num_instants"}), 1), options);
  return source;
}

TranslatedSource TranslateSql(Job& job, const SourceRequest& request) {
  TranslatedSource source{.has_rounds = false, .load = "query"};
  source.options.Add("url", "spark-sql:" + Escaped(request.table));
  const Options query = request.class_name == "SqlSource"
                            ? QueryOptions(job, job.Require({".source.sql.sql.query"}), nullptr)
                            : QueryOptions(job, nullptr, job.Require({".source.sql.file"}));
  source.options.list.append_range(query.list);
  job.AddStoreOptions("s3://", source.options);
  return source;
}

struct SourceClass {
  std::string_view name;
  TranslatedSource (*translate)(Job& job, const SourceRequest& request);
};

constexpr auto kClasses = std::to_array<SourceClass>({
    {"JsonKafkaSource", TranslateKafka},
    {"AvroKafkaSource", TranslateKafka},
    {"MysqlDebeziumSource", TranslateKafka},
    {"PostgresDebeziumSource", TranslateKafka},
    {"JsonDFSSource", TranslateFiles},
    {"AvroDFSSource", TranslateFiles},
    {"CsvDFSSource", TranslateFiles},
    {"ParquetDFSSource", TranslateFiles},
    {"ORCDFSSource", TranslateFiles},
    {"HiveIncrPullSource", TranslateFiles},
    {"JdbcSource", TranslateJdbc},
    {"HoodieIncrSource", TranslateHudi},
    {"SqlSource", TranslateSql},
    {"SqlFileBasedSource", TranslateSql},
});

}  // namespace

TranslatedSource TranslateSource(Job& job, const SourceRequest& request) {
  const auto* known = std::ranges::find(kClasses, request.class_name, &SourceClass::name);
  if (known != kClasses.end()) return known->translate(job, request);
  job.flags.Refuse(
      "--source-class", fmt::format("levada has no source {}", request.class_name),
      fmt::format("it has {}", fmt::join(kClasses | std::views::transform(&SourceClass::name), ", ")));
  return {};
}

std::optional<std::int64_t> SourceLimit(Job& job) {
  const std::optional<std::int64_t> limit = job.NumberIn(job.flags.Take("--source-limit"), 1);
  return limit == INT64_MAX ? std::nullopt : limit;
}

void AddInterval(Job& job, std::string option, Options& source) {
  if (job.invocation.once) return;
  const std::int64_t seconds = job.NumberIn(job.flags.Take("--min-sync-interval-seconds")).value_or(0);
  if (seconds > 0) source.Add(std::move(option), fmt::format("{}s", seconds));
}

void AddRounds(Job& job, std::optional<std::int64_t> size, Options& source) {
  source.Add("rounds", "true");
  if (size) source.Add("round_size", std::to_string(*size));
  AddInterval(job, "round_interval", source);

  const Setting* strategy = job.flags.Take("--post-write-termination-strategy-class");
  if (strategy == nullptr || job.invocation.once) return;
  if (ShortName(strategy->text) != "NoNewDataTerminationStrategy") {
    job.findings.Refuse(*strategy, "levada has only NoNewDataTerminationStrategy");
  }
  constexpr std::int64_t kUsualRounds = 3;
  const auto rounds = job.NumberIn(job.Take({"max.rounds.without.new.data.to.shutdown"}), 1);
  source.Add("idle_rounds", std::to_string(rounds.value_or(kUsualRounds)));
}

}  // namespace levada::compat::streamer
