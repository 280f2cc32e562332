#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"
#include "compat/properties.h"
#include "compat/streamer/sink.h"
#include "storage/small_file.h"

namespace levada::compat::streamer {
namespace {

struct Payload {
  std::string_view said;  ///< A class, a merge mode or a strategy's id.
  std::string_view option;
};

constexpr auto kPayloads = std::to_array<Payload>({
    {"OverwriteWithLatestAvroPayload", "overwrite"},
    {"DefaultHoodieRecordPayload", "event_time"},
    {"EventTimeAvroPayload", "event_time"},
    {"PartialUpdateAvroPayload", "partial_update"},
    {"OverwriteNonDefaultsWithLatestAvroPayload", "non_defaults"},
    {"MySqlDebeziumAvroPayload", "debezium_mysql"},
    {"PostgresDebeziumAvroPayload", "debezium_postgres"},
    {"AWSDmsAvroPayload", "dms"},
    {"COMMIT_TIME_ORDERING", "overwrite"},
    {"EVENT_TIME_ORDERING", "event_time"},
    {"CUSTOM", ""},
    {"ce9acb64-bde0-424c-9b91-f6ebba25356d", "overwrite"},
    {"eeb8d96f-b1e4-49fd-bbf8-28ac514178e5", "event_time"},
    {"00000000-0000-0000-0000-000000000000", ""},
});

/// A class decides before a mode, and that before an id. Empty if none does.
std::string_view PayloadOf(Job& job) {
  std::string_view chosen;
  for (const Setting* said :
       {job.flags.Take("--payload-class"), job.flags.Take("--merge-mode"),
        job.flags.Take("--merge-strategy-id"), job.Take({"hoodie.datasource.write.payload.class"}),
        job.Take({"hoodie.compaction.payload.class"}),
        job.Take({"hoodie.write.record.merge.mode", "hoodie.record.merge.mode"}),
        job.Take(
            {"hoodie.write.record.merge.strategy.id", "hoodie.datasource.write.record.merger.strategy"})}) {
    if (said == nullptr) continue;
    const std::string_view name = ShortName(said->text);
    const auto* known =
        std::ranges::find_if(kPayloads, [&](const Payload& it) { return EqualsIgnoringCase(it.said, name); });
    if (known == kPayloads.end()) {
      job.findings.Refuse(*said, fmt::format("levada cannot merge records by {}", name),
                          "it has Hudi's overwrite, event time, partial update, Debezium and DMS payloads");
    } else if (chosen.empty()) {
      chosen = known->option;
    }
  }
  return chosen;
}

void RefuseOwnMergers(Job& job) {
  const Setting* mergers = job.flags.Take("--merge-impl-classes");
  if (mergers == nullptr) return;
  for (const std::string_view merger : SplitList(mergers->text, ',')) {
    const std::string_view name = ShortName(merger);
    if (name == "HoodieAvroRecordMerger" || name == "HoodieSparkRecordMerger" ||
        name == "DefaultSparkRecordMerger") {
      continue;
    }
    job.findings.Refuse(*mergers, fmt::format("levada cannot merge records by {}", name));
  }
}

std::string_view TableTypeOf(Job& job) {
  return job.flags.TakeChoice("--table-type", {"COPY_ON_WRITE", "MERGE_ON_READ"});
}

void TranslateCleaning(Job& job, Options& sink) {
  const auto key = [&](std::string_view name) {
    return job.Key({fmt::format("hoodie.clean.{}", name), fmt::format("hoodie.cleaner.{}", name)});
  };
  const std::string_view policy = job.props.TakeChoice(
      key("policy"), {"KEEP_LATEST_COMMITS", "KEEP_LATEST_BY_HOURS", "KEEP_LATEST_FILE_VERSIONS"});
  if (!job.props.TakeFlag("hoodie.clean.automatic", true)) {
    sink.Add("keep_commits", "100000");
  } else if (policy == "KEEP_LATEST_COMMITS") {
    sink.Copy("keep_commits", job.props.Take(key("commits.retained")));
  } else if (policy == "KEEP_LATEST_BY_HOURS") {
    constexpr std::int64_t kUsualHours = 24;
    const auto hours = job.NumberIn(job.props.Take(key("hours.retained")));
    sink.Add("keep_for", fmt::format("{}h", hours.value_or(kUsualHours)));
  } else {
    job.findings.notes.emplace_back(
        "the cleaner keeps the files of the last 10 commits, and counts no versions");
  }
}

}  // namespace

void TranslateMerging(Job& job, std::string_view usual_payload, Options& sink) {
  RefuseOwnMergers(job);
  std::string_view payload = PayloadOf(job);
  if (payload.empty()) payload = usual_payload;
  if (!payload.empty()) sink.Add("payload", std::string(payload));

  const Setting* flag = job.flags.Take("--source-ordering-fields");
  const Setting* property =
      job.Take({"hoodie.table.ordering.fields", "hoodie.datasource.write.precombine.field",
                "hoodie.table.precombine.field", "hoodie.payload.ordering.field"});
  if (!payload.starts_with("debezium")) sink.Copy("ordering", flag != nullptr ? flag : property);

  // Until 1.1 the flag had a default. Version 9 and merge modes show a later job.
  const Setting* version = job.Take({"hoodie.write.table.version", "hoodie.table.version"});
  const bool is_later = (version != nullptr && version->text == "9") ||
                        job.flags.Take("--merge-mode") != nullptr ||
                        job.Take({"hoodie.write.record.merge.mode", "hoodie.record.merge.mode"}) != nullptr;
  const bool combines = std::ranges::any_of(sink.list, [](const Setting& option) {
    return (option.key == "operation" && option.text == "upsert") || option.key == "combine_inserts" ||
           option.key == "drop_duplicates";
  });
  if (flag == nullptr && property == nullptr && combines && !is_later) sink.Add("usual_ordering", "ts");

  if (const Setting* field = job.Take({"hoodie.payload.delete.field"})) {
    const Setting* marker = job.Require({"hoodie.payload.delete.marker"});
    if (marker != nullptr) sink.Add("delete_marker", field->text + "=" + marker->text, field->place);
  }
}

void TranslateOperation(Job& job, Options& sink) {
  std::string operation =
      AsciiLower(job.flags.TakeChoice("--op", {"UPSERT", "INSERT", "BULK_INSERT", "INSERT_OVERWRITE",
                                               "INSERT_OVERWRITE_TABLE", "DELETE", "DELETE_PARTITION"}));
  if (operation.starts_with("insert_")) {
    operation.erase(0, operation.find('_') + 1);
    if (!job.invocation.once) sink.Add("load", "commit");
  }
  sink.Add("operation", operation);

  const bool filters = job.flags.TakeFlag("--filter-dupes", false);
  if (filters && operation == "upsert") {
    job.flags.Refuse("--filter-dupes", "with --op UPSERT it would lose every update", "add --op INSERT");
  }
  if (!operation.ends_with("insert")) return;
  if (job.TakeFlag({"hoodie.datasource.write.insert.drop.duplicates"}) || filters)
    sink.Add("drop_duplicates", "true");
  if (job.TakeFlag({"hoodie.combine.before.insert"})) sink.Add("combine_inserts", "true");
}

void TranslateTable(Job& job, Options& sink) {
  job.flags.Require("--table-type");
  sink.Add("type", TableTypeOf(job) == "COPY_ON_WRITE" ? "cow" : "mor");
  sink.Copy("database_name", job.Take({"hoodie.database.name"}));
  sink.Copy("table_version", job.Take({"hoodie.write.table.version", "hoodie.table.version"}));
  job.CopyFlag("drop_indexes", {"levada.drop_indexes"}, sink);

  // This lock is only between the job's own writer and its table services.
  const Setting* lock = job.Take({"hoodie.write.lock.provider"});
  if (lock != nullptr && ShortName(lock->text) == "InProcessLockProvider") {
    job.props.Ignore({"hoodie.write.concurrency.mode"});
  }
  if (lock != nullptr) job.props.Ignore({lock->key});

  job.flags.TakeChoice("--base-file-format", {"PARQUET"});
  sink.Copy("file_size", job.Take({"hoodie.parquet.max.file.size"}));
  if (const Setting* said = job.Take({"hoodie.parquet.compression.codec"})) {
    const std::string codec =
        EqualsIgnoringCase(said->text, "uncompressed") ? "none" : AsciiLower(said->text);
    if (codec == "snappy" || codec == "zstd" || codec == "gzip" || codec == "none") {
      sink.Add("compression", codec, said->place);
    } else {
      job.props.Ignore({said->key});
    }
  }
  if (job.flags.TakeFlag("--disable-compaction", false)) {
    sink.Add("compact_after", "0");
  } else {
    sink.Copy("compact_after", job.Take({"hoodie.compact.inline.max.delta.commits"}));
  }
  TranslateCleaning(job, sink);
}

void CheckTableType(Job& job, const std::string& path) {
  if (job.invocation.print || storage::IsRemote(path)) return;
  Problems unread;  // There may be no table yet, and a damaged one is the sink's to report.
  for (const Setting& property : ReadProperties(path + "/.hoodie/hoodie.properties", unread)) {
    if (property.key != "hoodie.table.type" || property.text == TableTypeOf(job)) continue;
    job.flags.Refuse("--table-type", fmt::format("the table at {} is {}", path, property.text),
                     "a table keeps its type: give that one, or write to a new table");
  }
}

}  // namespace levada::compat::streamer
