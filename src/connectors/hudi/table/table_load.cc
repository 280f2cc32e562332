#include <arrow/type.h>

#include <algorithm>
#include <ranges>

#include "connectors/hudi/format/avro_schema.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/format/history.h"
#include "connectors/hudi/format/table_config.h"
#include "connectors/hudi/table/table.h"

namespace levada::hudi {
namespace {

/// From table version 8 on, a log follows the newest base file that was begun before its commit completed.
class LogPlacer {
 public:
  explicit LogPlacer(const Table& table) : table_(table) {}

  /// The group must have all of its base files, and the logs before this one.
  Result<std::string> SliceTimeOf(const FileGroup& group, const FileName& log) {
    const bool is_newest = group.slices.empty() || group.slices.back().time <= log.time;
    const Slice* slice = group.SliceAt(is_newest ? log.time : LEVADA_TRY(CompletionOf(log.time)));
    return slice == nullptr ? log.time : slice->time;
  }

 private:
  Result<std::string> CompletionOf(const std::string& time) {
    if (const Event* commit = table_.timeline.WriteAt(time)) return commit->order();
    if (!archived_) archived_ = LEVADA_TRY(ReadCompletions(table_.storage(), table_.ArchiveDirectory()));
    const auto found = archived_->find(time);
    return found == archived_->end() ? time : std::max(time, found->second);
  }

  const Table& table_;
  std::optional<std::map<std::string, std::string>> archived_;
};

bool IsInTable(const Table& table, const FileName& name) {
  if (table.timeline.IsCommitted(name.time)) return true;
  // In version 6, the logs that follow a compaction's plan are named after it.
  const Event* write = table.timeline.WriteAt(name.time);
  return name.is_log() && write != nullptr && write->action == Action::kCompaction;
}

/// Hudi gives a commit that writes no rows none, or the type null.
bool IsSchema(std::string_view text) {
  return text.contains("\"fields\"") && !text.contains("\"fields\":[]");
}

}  // namespace

Result<void> Table::LoadGroups() {
  Listing listing = LEVADA_TRY(Listing::Of(*storage_, path_));
  partitions = std::move(listing.partitions);
  groups.clear();
  std::map<std::pair<std::string, std::string>, GroupId> by_name;
  LogPlacer placer(*this);
  for (const bool takes_logs : {false, true}) {
    for (const auto& [partition, name, bytes] : listing.files) {
      if (name.is_log() != takes_logs || !IsInTable(*this, name)) continue;
      GroupId& id = by_name[{partition, name.file_id}];
      if (id == 0) id = AddGroup(partition, name.file_id);
      FileGroup& group = groups[id];
      const bool is_placed = !takes_logs || layout.version == 6;
      group.SliceFrom(is_placed ? name.time : LEVADA_TRY(placer.SliceTimeOf(group, name))).Add(name, bytes);
    }
  }
  for (const Event& commit : timeline.Commits()) {
    if (commit.action != Action::kReplaceCommit) continue;
    const CommitMetadata metadata = LEVADA_TRY(ReadCommit(commit));
    for (const auto& [partition, file_ids] : metadata.replaced) {
      for (const std::string& file_id : file_ids) {
        const auto found = by_name.find({partition, file_id});
        if (found != by_name.end()) groups[found->second].replaced_at = commit.time;
      }
    }
  }
  return {};
}

Result<void> Table::LoadCommits() {
  fields = nullptr;
  carried.clear();
  mark.reset();
  std::string schema;
  const auto learn = [&](Extra& extra) {
    if (schema.empty() && IsSchema(extra["schema"])) schema = extra["schema"];
    if (!mark) mark = StreamerMark::In(extra);
  };
  std::vector<Extra> services;
  for (const Event& commit : timeline.Commits() | std::views::reverse) {
    CommitMetadata metadata = LEVADA_TRY(ReadCommit(commit));
    if (bytes_per_row == 0) bytes_per_row = BytesPerRow(metadata.files, 0);
    // Spark runs those beside its writer, so what they repeat of its commits may be out of date.
    if (metadata.is_service() && !metadata.extra.contains(kLayoutKey)) {
      services.push_back(std::move(metadata.extra));
      continue;
    }
    learn(metadata.extra);
    if (!metadata.extra.contains(kLayoutKey)) continue;
    layout = LEVADA_TRY(DecodeLayout(metadata.extra[kLayoutKey]));
    LEVADA_TRY(FollowProperties(properties_, layout));
    for (const std::string& key : {kCheckpointKey, kTimeKey}) {
      if (metadata.extra.contains(key)) carried[key] = metadata.extra[key];
    }
    break;
  }
  std::ranges::for_each(services, learn);
  if (schema.empty() && !groups.empty()) {
    return Fail(ErrorKind::kConfig, "none of the commits on its timeline has a schema")
        .Hint("write a row with Spark");
  }
  if (schema.empty() && layout.is_foreign) schema = Stated(properties_, "table.create.schema");
  return IsSchema(schema) ? TakeSchema(schema).While("reading its schema") : Result<void>();
}

Result<void> Table::TakeSchema(std::string_view text) {
  const avro::TypePtr record = LEVADA_TRY(avro::ParseSchema(text));
  if (layout.is_foreign) foreign_schema = record;
  arrow::FieldVector all = FieldsOf(*record)->fields();
  for (const PartitionField& field : layout.partition) {
    if (!layout.drops_partition_columns || FindField(all, field.column) >= 0) continue;
    const Result<avro::TypePtr> first = avro::ParseSchema(Stated(properties_, "table.create.schema"));
    const TypePtr type = first ? TypeAt(FieldsOf(**first)->fields(), field.column) : nullptr;
    all.push_back(arrow::field(field.column, type ? type : arrow::utf8()));
  }
  // Hudi's default ordering column is `ts`, whether a table has it or not.
  const auto is_missing = [&](const std::string& path) { return TypeAt(all, path) == nullptr; };
  if (layout.is_foreign && std::ranges::any_of(layout.ordering, is_missing)) {
    layout.ordering = ImpliedOrdering(layout.payload, layout.version);
  }
  fields = arrow::schema(std::move(all));
  return {};
}

}  // namespace levada::hudi
