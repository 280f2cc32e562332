#include "connectors/hudi/format/metadata_schemas.h"

#include <string>
#include <utility>
#include <vector>

namespace levada::hudi::schemas {
namespace {

using avro::Field;
using avro::Kind;
using avro::TypePtr;

TypePtr Text() { return avro::Primitive(Kind::kString); }
TypePtr Int() { return avro::Primitive(Kind::kInt); }
TypePtr Long() { return avro::Primitive(Kind::kLong); }
TypePtr Boolean() { return avro::Primitive(Kind::kBoolean); }
TypePtr Array(TypePtr item) { return avro::Make({.kind = Kind::kArray, .children = {std::move(item)}}); }
TypePtr Map(TypePtr value) { return avro::Make({.kind = Kind::kMap, .children = {std::move(value)}}); }

TypePtr Record(const std::string& name, std::vector<Field> fields) {
  return avro::Make(
      {.kind = Kind::kRecord, .name = "org.apache.hudi.avro.model." + name, .fields = std::move(fields)});
}

Field Optional(std::string name, TypePtr type) {
  return {std::move(name), avro::Nullable(std::move(type)), "null"};
}

Field Version() {
  return {"version", avro::Make({.kind = Kind::kUnion, .children = {Int(), avro::Primitive(Kind::kNull)}}),
          "1"};
}

TypePtr InstantInfo() { return Record("HoodieInstantInfo", {{"commitTime", Text()}, {"action", Text()}}); }

TypePtr WriteStat() {
  std::vector<Field> fields;
  for (const char* name : {"fileId", "path", "prevCommit", "partitionPath", "baseFile"}) {
    fields.push_back(Optional(name, Text()));
  }
  for (const char* name : {"numWrites", "numDeletes", "numUpdateWrites", "numInserts", "totalWriteBytes",
                           "totalWriteErrors", "fileSizeInBytes", "logOffset"}) {
    fields.push_back(Optional(name, Long()));
  }
  fields.push_back(Optional("logFiles", Array(Text())));
  fields.push_back(Optional("logVersion", Int()));
  return Record("HoodieWriteStat", std::move(fields));
}

}  // namespace

TypePtr Commit(bool replaces) {
  std::vector<Field> fields{Optional("partitionToWriteStats", Map(Array(WriteStat()))),
                            Optional("extraMetadata", Map(Text())), Optional("operationType", Text()),
                            Optional("compacted", Boolean()), Version()};
  if (replaces) fields.push_back(Optional("partitionToReplaceFileIds", Map(Array(Text()))));
  return Record(replaces ? "HoodieReplaceCommitMetadata" : "HoodieCommitMetadata", std::move(fields));
}

TypePtr CompactionPlan() {
  const TypePtr operation =
      Record("HoodieCompactionOperation",
             {Optional("baseInstantTime", Text()), Optional("deltaFilePaths", Array(Text())),
              Optional("dataFilePath", Text()), Optional("fileId", Text()), Optional("partitionPath", Text()),
              Optional("metrics", Map(avro::Primitive(Kind::kDouble)))});
  return Record("HoodieCompactionPlan", {Optional("operations", Array(operation)),
                                         Optional("extraMetadata", Map(Text())), Version()});
}

TypePtr ReplacePlan() {
  return Record("HoodieRequestedReplaceMetadata",
                {Optional("operationType", Text()), Optional("extraMetadata", Map(Text())), Version()});
}

TypePtr CleanPlan() {
  const TypePtr instant =
      Record("HoodieActionInstant", {{"timestamp", Text()}, {"action", Text()}, {"state", Text()}});
  const TypePtr file = Record("HoodieCleanFileInfo",
                              {Optional("filePath", Text()), Optional("isBootstrapBaseFile", Boolean())});
  return Record("HoodieCleanerPlan", {Optional("earliestInstantToRetain", instant),
                                      {"lastCompletedCommitTimestamp", Text()},
                                      {"policy", Text()},
                                      Optional("filesToBeDeletedPerPartition", Map(Array(Text()))),
                                      Version(),
                                      Optional("filePathsToBeDeletedPerPartition", Map(Array(file))),
                                      Optional("partitionsToBeDeleted", Array(Text()))});
}

TypePtr Clean() {
  const TypePtr partition =
      Record("HoodieCleanPartitionMetadata", {{"partitionPath", Text()},
                                              {"policy", Text()},
                                              {"deletePathPatterns", Array(Text())},
                                              {"successDeleteFiles", Array(Text())},
                                              {"failedDeleteFiles", Array(Text())},
                                              Optional("isPartitionDeleted", Boolean())});
  return Record("HoodieCleanMetadata", {{"startCleanTime", Text()},
                                        {"timeTakenInMillis", Long()},
                                        {"totalFilesDeleted", Int()},
                                        {"earliestCommitToRetain", Text()},
                                        {"lastCompletedCommitTimestamp", Text()},
                                        {"partitionMetadata", Map(partition)},
                                        Version()});
}

TypePtr Rollback() {
  const TypePtr partition = Record("HoodieRollbackPartitionMetadata", {{"partitionPath", Text()},
                                                                       {"successDeleteFiles", Array(Text())},
                                                                       {"failedDeleteFiles", Array(Text())}});
  return Record("HoodieRollbackMetadata", {{"startRollbackTime", Text()},
                                           {"timeTakenInMillis", Long()},
                                           {"totalFilesDeleted", Int()},
                                           {"commitsRollback", Array(Text())},
                                           {"partitionMetadata", Map(partition)},
                                           Version(),
                                           {"instantsRollback", Array(InstantInfo())}});
}

TypePtr Restore() {
  return Record("HoodieRestoreMetadata", {{"startRestoreTime", Text()},
                                          {"timeTakenInMillis", Long()},
                                          {"instantsToRollback", Array(Text())},
                                          {"hoodieRestoreMetadata", Map(Array(Rollback()))},
                                          Version(),
                                          {"restoreInstantInfo", Array(InstantInfo())}});
}

TypePtr Savepoint() {
  const TypePtr partition = Record("HoodieSavepointPartitionMetadata",
                                   {{"partitionPath", Text()}, {"savepointDataFile", Array(Text())}});
  return Record("HoodieSavepointMetadata", {{"savepointedBy", Text()},
                                            {"savepointedAt", Long()},
                                            {"comments", Text()},
                                            {"partitionMetadata", Map(partition)},
                                            Version()});
}

TypePtr ArchivedEntry() {
  return Record(
      "HoodieArchivedMetaEntry",
      {Optional("hoodieCommitMetadata", Commit(false)), Optional("hoodieCleanMetadata", Clean()),
       Optional("hoodieRollbackMetadata", Rollback()), Optional("commitTime", Text()),
       Optional("actionType", Text()), Version(), Optional("actionState", Text()),
       Optional("hoodieReplaceCommitMetadata", Commit(true)), Optional("stateTransitionTime", Text())});
}

}  // namespace levada::hudi::schemas
