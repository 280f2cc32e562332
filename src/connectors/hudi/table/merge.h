#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/format/merge_rule.h"
#include "connectors/hudi/format/parquet_file.h"
#include "connectors/hudi/table/table.h"

namespace levada::hudi {

/// All that has been written to one file group, oldest first.
struct Layers {
  /// None yet, in a group of `table`.
  static Layers Empty(const Table& table);

  /// What `group` holds now.
  static Layers Committed(const Table& table, const FileGroup& group);

  /// What it holds for a reader who sees only some commits. Nothing if one of them replaced it.
  static Layers AsOf(const Table& table, const FileGroup& group, const Visible& visible);

  std::string base_path;
  std::vector<std::string> log_paths;
  std::vector<std::string> spill_paths;  ///< Logs of changes that no commit holds yet.
  std::vector<Rows> pending;
  bool appends = false;  ///< The spilled and pending rows replace none, whatever their keys.

  /// Null where the last row of a key wins, as it does if levada wrote them all whole: it drops those that
  /// lose.
  std::shared_ptr<const MergeRule> rule;
  Visible visible;              ///< Which blocks of the logs count. Null for all.
  std::uint64_t log_bytes = 0;  ///< Of the logs and the spills.

  /// The columns that no file holds, and their values as text.
  std::vector<std::pair<std::string, std::optional<std::string>>> constants;
};

/// Gives `keep` the rows that win, and `drop`, if set, the deletions that do. With no rule it holds one batch
/// at a time, and a hash of each key outside the base file. With one it holds a bounded part of the logs too.
Result<void> Merge(const Storage& storage, const Layers& layers, const Projection& projection,
                   const RowsVisitor& keep, const RowsVisitor& drop = nullptr);

}  // namespace levada::hudi
