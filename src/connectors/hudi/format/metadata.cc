#include "connectors/hudi/format/metadata.h"

#include <nlohmann/json.hpp>

#include <array>

#include "base/guarded.h"
#include "connectors/hudi/format/metadata_schemas.h"
#include "formats/avro/container.h"
#include "formats/avro/documents.h"

namespace levada::hudi {
namespace {

using Json = nlohmann::json;

constexpr const char* kCleaningPolicy = "KEEP_LATEST_COMMITS";
constexpr const char* kPlanner = "levada.planner";

Result<std::string> ToContainer(const avro::TypePtr& type, const Json& record) {
  return Guarded([&] { return avro::WriteDocuments(*type, std::array{record.dump()}); });
}

Result<Json> FromContainer(std::string_view file) {
  const std::vector<std::string> documents = LEVADA_TRY(avro::ReadDocuments(file));
  if (documents.empty()) return Fail(ErrorKind::kBadData, "it holds no record");
  return Json::parse(documents.front());
}

/// The member `name`, or `otherwise` if that is missing or null.
template <typename T>
T Member(const Json& object, const char* name, const T& otherwise = {}) {
  const auto found = object.find(name);
  return found == object.end() || found->is_null() ? otherwise : found->get<T>();
}

std::size_t CountFiles(const NamesByPartition& files) {
  std::size_t count = 0;
  for (const auto& [partition, names] : files) count += names.size();
  return count;
}

Json ToJson(const WriteStat& stat) {
  Json json{{"fileId", stat.file_id},
            {"path", Join(stat.partition, stat.file)},
            {"partitionPath", stat.partition},
            {"prevCommit", stat.previous_time.empty() ? "null" : stat.previous_time},
            {"numWrites", stat.rows},
            {"numInserts", stat.inserts},
            {"numUpdateWrites", stat.updates},
            {"numDeletes", stat.deletes},
            {"totalWriteBytes", stat.bytes},
            {"totalWriteErrors", 0},
            {"fileSizeInBytes", stat.bytes}};
  if (stat.log_version > 0) {
    json.update({{"baseFile", stat.base_file},
                 {"logFiles", Json::array({stat.file})},
                 {"logVersion", stat.log_version},
                 {"logOffset", 0}});
  }
  return json;
}

/// Removes from `value` what `type` has no field for, as other writers' records have more.
void Trim(const avro::Type& nullable_type, Json& value) {
  const avro::Type& type = avro::WithoutNull(nullable_type);
  if (value.is_null()) return;
  if (type.kind == avro::Kind::kRecord) {
    Json kept = Json::object();
    for (const avro::Field& field : type.fields) {
      if (value.contains(field.name)) Trim(*field.type, kept[field.name] = std::move(value[field.name]));
    }
    value = std::move(kept);
  } else if (type.kind == avro::Kind::kArray || type.kind == avro::Kind::kMap) {
    for (Json& item : value) Trim(type.item(), item);
  }
}

}  // namespace

Result<std::string> EncodeCommit(const CommitMetadata& commit, Action action, int table_version) {
  Json stats = Json::object();
  for (const WriteStat& stat : commit.files) stats[stat.partition].push_back(ToJson(stat));
  Json json{{"partitionToWriteStats", std::move(stats)},
            {"compacted", action == Action::kCompaction},
            {"extraMetadata", commit.extra},
            {"operationType", commit.operation}};
  if (action == Action::kReplaceCommit) json["partitionToReplaceFileIds"] = commit.replaced;
  if (table_version > 6) return ToContainer(schemas::Commit(action == Action::kReplaceCommit), json);
  return Guarded([&]() -> Result<std::string> { return json.dump(); });
}

Result<CommitMetadata> DecodeCommit(std::string_view text) {
  return Guarded([&]() -> Result<CommitMetadata> {
    // An upgraded table has commits of both kinds.
    const Json json = text.starts_with(avro::kContainerMagic) ? LEVADA_TRY(FromContainer(text))
                                                              : Json::parse(text.empty() ? "{}" : text);
    CommitMetadata commit{.operation = Member<std::string>(json, "operationType"),
                          .replaced = Member<NamesByPartition>(json, "partitionToReplaceFileIds")};
    const Json extra = Member(json, "extraMetadata", Json::object());
    for (const auto& [key, value] : extra.items()) {
      if (value.is_string()) commit.extra[key] = value;
    }
    const Json partitions = Member(json, "partitionToWriteStats", Json::object());
    for (const auto& [partition, stats] : partitions.items()) {
      for (const Json& stat : stats) {
        const auto count = [&](const char* name) { return Member<std::uint64_t>(stat, name); };
        commit.files.push_back({.partition = partition,
                                .file_id = Member<std::string>(stat, "fileId"),
                                .file = std::string(NameOf(Member<std::string>(stat, "path"))),
                                .previous_time = Member<std::string>(stat, "prevCommit"),
                                .rows = count("numWrites"),
                                .inserts = count("numInserts"),
                                .updates = count("numUpdateWrites"),
                                .deletes = count("numDeletes"),
                                .bytes = count("fileSizeInBytes")});
      }
    }
    return commit;
  });
}

Result<std::string> EncodeCompactionPlan(std::span<const PlannedSlice> slices) {
  Json operations = Json::array();
  for (const PlannedSlice& slice : slices) {
    operations.push_back({{"baseInstantTime", slice.time},
                          {"deltaFilePaths", slice.logs},
                          {"dataFilePath", slice.base_file.empty() ? Json() : Json(slice.base_file)},
                          {"fileId", slice.file_id},
                          {"partitionPath", slice.partition},
                          {"metrics", Json::object()}});
  }
  return ToContainer(schemas::CompactionPlan(),
                     {{"operations", operations}, {"extraMetadata", Extra{{kPlanner, "1"}}}, {"version", 2}});
}

Result<std::vector<PlannedSlice>> DecodeCompactionPlan(std::string_view plan) {
  return Guarded([&]() -> Result<std::vector<PlannedSlice>> {
    std::vector<PlannedSlice> slices;
    for (const Json& operation : Member(LEVADA_TRY(FromContainer(plan)), "operations", Json::array())) {
      const auto text = [&](const char* name) { return Member<std::string>(operation, name); };
      slices.push_back({text("partitionPath"), text("fileId")});
    }
    return slices;
  });
}

Result<std::string> EncodeReplacePlan(std::string_view operation) {
  // Hudi opens no table in which a pending clustering lacks a plan that it could carry out.
  return ToContainer(schemas::ReplacePlan(),
                     {{"operationType", operation == "CLUSTER" ? "UNKNOWN" : operation},
                      {"extraMetadata", Extra{{kPlanner, "1"}}}});
}

bool IsOwnPlan(std::string_view plan) {
  const Result<Json> record = FromContainer(plan);
  return record && Member(*record, "extraMetadata", Json::object()).contains(kPlanner);
}

Result<std::string> EncodeCleanPlan(const Cleaning& cleaning, const std::string& table_path) {
  Json paths = Json::object();
  for (const auto& [partition, names] : cleaning.files) {
    for (const std::string& name : names) {
      paths[partition].push_back(
          {{"filePath", UriOf(Join(Join(table_path, partition), name))}, {"isBootstrapBaseFile", false}});
    }
  }
  const Json earliest{{"timestamp", cleaning.earliest_retained.time},
                      {"action", format_as(cleaning.earliest_retained.action)},
                      {"state", "COMPLETED"}};
  return ToContainer(schemas::CleanPlan(), {{"earliestInstantToRetain", earliest},
                                            {"lastCompletedCommitTimestamp", cleaning.last_commit},
                                            {"policy", kCleaningPolicy},
                                            {"filesToBeDeletedPerPartition", Json::object()},
                                            {"version", 2},
                                            {"filePathsToBeDeletedPerPartition", paths},
                                            {"partitionsToBeDeleted", Json::array()}});
}

Result<Cleaning> DecodeCleanPlan(std::string_view plan) {
  return Guarded([&]() -> Result<Cleaning> {
    const Json json = LEVADA_TRY(FromContainer(plan));
    Cleaning cleaning{.earliest_retained = {Member<std::string>(Member<Json>(json, "earliestInstantToRetain"),
                                                                "timestamp")},
                      .last_commit = Member<std::string>(json, "lastCompletedCommitTimestamp")};
    const Json partitions = Member(json, "filePathsToBeDeletedPerPartition", Json::object());
    for (const auto& [partition, files] : partitions.items()) {
      for (const Json& file : files) {
        cleaning.files[partition].emplace_back(NameOf(Member<std::string>(file, "filePath")));
      }
    }
    return cleaning;
  });
}

Result<std::string> EncodeClean(const Cleaning& cleaning, const std::string& time) {
  Json partitions = Json::object();
  for (const auto& [partition, names] : cleaning.files) {
    partitions[partition] = {{"partitionPath", partition},         {"policy", kCleaningPolicy},
                             {"deletePathPatterns", names},        {"successDeleteFiles", names},
                             {"failedDeleteFiles", Json::array()}, {"isPartitionDeleted", false}};
  }
  return ToContainer(schemas::Clean(), {{"startCleanTime", time},
                                        {"timeTakenInMillis", 0},
                                        {"totalFilesDeleted", CountFiles(cleaning.files)},
                                        {"earliestCommitToRetain", cleaning.earliest_retained.time},
                                        {"lastCompletedCommitTimestamp", cleaning.last_commit},
                                        {"partitionMetadata", partitions},
                                        {"version", 2}});
}

Result<std::string> DecodeEarliestRetained(std::string_view clean) {
  return Guarded([&]() -> Result<std::string> {
    return Member<std::string>(LEVADA_TRY(FromContainer(clean)), "earliestCommitToRetain");
  });
}

Result<std::string> EncodeRollback(const std::string& time, const Event& undone,
                                   const NamesByPartition& files) {
  Json partitions = Json::object();
  for (const auto& [partition, names] : files) {
    partitions[partition] = {
        {"partitionPath", partition}, {"successDeleteFiles", names}, {"failedDeleteFiles", Json::array()}};
  }
  const Json info{{"commitTime", undone.time}, {"action", format_as(undone.action)}};
  return ToContainer(schemas::Rollback(), {{"startRollbackTime", time},
                                           {"timeTakenInMillis", 0},
                                           {"totalFilesDeleted", CountFiles(files)},
                                           {"commitsRollback", Json::array({undone.time})},
                                           {"partitionMetadata", partitions},
                                           {"instantsRollback", Json::array({info})}});
}

Result<std::string> EncodeRestore(const std::string& time, std::span<const Event> undone) {
  Json times = Json::array();
  Json infos = Json::array();
  for (const Event& event : undone) {
    times.push_back(event.time);
    infos.push_back({{"commitTime", event.time}, {"action", format_as(event.action)}});
  }
  return ToContainer(schemas::Restore(), {{"startRestoreTime", time},
                                          {"timeTakenInMillis", 0},
                                          {"instantsToRollback", times},
                                          {"hoodieRestoreMetadata", Json::object()},
                                          {"restoreInstantInfo", infos}});
}

Result<std::string> EncodeSavepoint(const NamesByPartition& files) {
  Json partitions = Json::object();
  for (const auto& [partition, names] : files) {
    partitions[partition] = {{"partitionPath", partition}, {"savepointDataFile", names}};
  }
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  return ToContainer(schemas::Savepoint(), {{"savepointedBy", "levada"},
                                            {"savepointedAt", now.time_since_epoch().count()},
                                            {"comments", ""},
                                            {"partitionMetadata", partitions}});
}

const std::string& ArchiveSchema() {
  static const std::string kSchema = avro::PrintSchema(*schemas::ArchivedEntry());
  return kSchema;
}

Result<std::string> EncodeArchived(const Event& event, std::string_view contents) {
  return Guarded([&]() -> Result<std::string> {
    static const avro::TypePtr kType = schemas::ArchivedEntry();
    Json entry{{"commitTime", event.time},
               {"actionType", format_as(event.action)},
               {"actionState", "COMPLETED"},
               {"stateTransitionTime", event.time}};
    if (event.writes()) {
      const bool replaces = event.action == Action::kReplaceCommit;
      // Decoding and encoding again drops what Avro's form cannot hold, such as null among the extras.
      const std::string plain = LEVADA_TRY(EncodeCommit(LEVADA_TRY(DecodeCommit(contents)), event.action, 6));
      entry[replaces ? "hoodieReplaceCommitMetadata" : "hoodieCommitMetadata"] = Json::parse(plain);
    } else if (!contents.empty()) {
      entry[event.action == Action::kClean ? "hoodieCleanMetadata" : "hoodieRollbackMetadata"] =
          LEVADA_TRY(FromContainer(contents));
    }
    Trim(*kType, entry);
    ByteBuffer datum;
    LEVADA_TRY(avro::DocumentToDatum(*kType, entry.dump(), datum));
    return std::string(datum.view());
  });
}

}  // namespace levada::hudi
