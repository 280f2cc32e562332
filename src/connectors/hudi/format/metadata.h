#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/format/timeline.h"

/// What the files of a timeline hold: Avro, but JSON for the commits of table version 6.
namespace levada::hudi {

using Extra = std::map<std::string, std::string>;

/// File names or file ids, by partition.
using NamesByPartition = std::map<std::string, std::vector<std::string>>;

/// One file that a commit wrote.
struct WriteStat {
  std::string partition;
  std::string file_id;
  std::string file;
  std::string previous_time;  ///< Of the slice that it follows or belongs to. Empty in a new group.
  std::string base_file;      ///< Of a log.
  int log_version = 0;
  std::uint64_t rows = 0;
  std::uint64_t inserts = 0;
  std::uint64_t updates = 0;
  std::uint64_t deletes = 0;
  std::uint64_t bytes = 0;
};

struct CommitMetadata {
  std::string operation;  ///< As Hudi spells it, such as UPSERT.
  std::vector<WriteStat> files;
  NamesByPartition replaced;  ///< File ids.
  Extra extra;

  /// Whether it only moves rows between files.
  [[nodiscard]] bool is_service() const {
    return operation == "COMPACT" || operation == "LOG_COMPACT" || operation == "CLUSTER";
  }
};

Result<std::string> EncodeCommit(const CommitMetadata& commit, Action action, int table_version);
Result<CommitMetadata> DecodeCommit(std::string_view text);

/// A file group's newest slice, as a plan names it.
struct PlannedSlice {
  std::string partition;
  std::string file_id;
  std::string time;
  std::string base_file;
  std::vector<std::string> logs;
};

Result<std::string> EncodeCompactionPlan(std::span<const PlannedSlice> slices);
/// Only their partitions and file ids.
Result<std::vector<PlannedSlice>> DecodeCompactionPlan(std::string_view plan);
Result<std::string> EncodeReplacePlan(std::string_view operation);

/// Whether levada made one of the two plans above.
bool IsOwnPlan(std::string_view plan);

struct Cleaning {
  Event earliest_retained;
  std::string last_commit;
  NamesByPartition files;
};

Result<std::string> EncodeCleanPlan(const Cleaning& cleaning, const std::string& table_path);
Result<Cleaning> DecodeCleanPlan(std::string_view plan);
Result<std::string> EncodeClean(const Cleaning& cleaning, const std::string& time);

/// The time of the oldest commit that a completed clean left whole.
Result<std::string> DecodeEarliestRetained(std::string_view clean);

Result<std::string> EncodeRollback(const std::string& time, const Event& undone,
                                   const NamesByPartition& files);
Result<std::string> EncodeRestore(const std::string& time, std::span<const Event> undone);
Result<std::string> EncodeSavepoint(const NamesByPartition& files);

/// The schema of the archive's records, and the datum for a completed instant whose file holds `contents`.
const std::string& ArchiveSchema();
Result<std::string> EncodeArchived(const Event& event, std::string_view contents);

}  // namespace levada::hudi
