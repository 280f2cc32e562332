#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/format/parquet_file.h"
#include "connectors/hudi/table/table.h"

/// Rewrites files so that they read faster. No row changes, nor does its commit time.
namespace levada::hudi {

/// Merges logs into base files, in the groups that have `least_logs` or more and are worth it, or with 0 in
/// every group that has any. Returns how many groups that was.
Result<std::size_t> Compact(Table& table, std::int64_t least_logs, Compression compression);

/// Carries out the plan of the compaction that is pending at `time`, of which no file is left. Table::Load
/// must follow.
Result<void> FinishCompaction(Table& table, const std::string& time);

/// Joins the small groups of a partition where they have piled up, and returns the new groups. A row is
/// rewritten this way only a few times on its way to a file of `file_bytes`.
Result<std::vector<GroupId>> Cluster(Table& table, std::uint64_t file_bytes, Compression compression);

}  // namespace levada::hudi
