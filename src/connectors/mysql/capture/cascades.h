#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/mysql/capture/schema_tracker.h"
#include "model/change_batch.h"

/// InnoDB carries out ON DELETE and ON UPDATE actions below the layer that writes the binlog, so the child
/// rows that they change are never logged. The parent's change is, and says which rows those were.
namespace levada::mysql {

/// The version of MySQL from which the binlog has the rows that a cascade changes.
inline constexpr int kFirstThatLogsCascades = 90600;

/// A table whose rows an action changes, at once or through other actions.
struct Reached {
  TableName table;
  std::optional<TableName> through;  ///< The table before it in the chain, unless it is the first.
  bool moves_keys = false;           ///< It changes columns of the table's own key.

  bool operator==(const Reached&) const = default;
};

/// What one foreign key does when its parent's rows are deleted, or when they are updated.
struct Cascade {
  Op cause = Op::kDelete;
  Op op = Op::kCascadeDelete;
  std::vector<std::size_t> parent_columns;
  SchemaPtr schema;  ///< The child's name and its key's columns. Null if the child is not captured.
  std::vector<Reached> reach;
};

/// The actions that follow from changes to one table and that reach a captured one.
struct Cascades {
  std::vector<Cascade> actions;

  /// Tables that an action may reach, but whose foreign keys are not known at this point, and why.
  std::vector<std::pair<TableName, std::string>> unknown;
};

/// The captured tables that a change to `parent` may cascade to, by any path.
std::vector<TableName> CapturedDescendants(const SchemaTracker& tracker, const TableName& parent);

Result<Cascades> PlanCascades(SchemaTracker& tracker, const TableDefPtr& parent, LogPoint point);

/// Appends to `batch` the changes of `parent` that are in `passed`, each followed by the cascades that it
/// sets off. A change that is not passed still cascades. Returns which of `cascades` were set off. A partial
/// image that lacks a referenced column is a kBadData error. `tables` has, for each cascade, the index in
/// `batch.tables` of the parent's rows under that cascade's schema.
Result<std::vector<bool>> AppendWithCascades(const RowRun& parent, std::span<const RowRun> passed,
                                             std::span<const Cascade> cascades,
                                             std::span<const std::uint32_t> tables, ChangeBatch& batch);

/// Adds to `batch.tables` what AppendWithCascades needs for the rows at `parent`, and returns its `tables`.
std::vector<std::uint32_t> AddCascadeTables(std::uint32_t parent, std::span<const Cascade> cascades,
                                            ChangeBatch& batch);

/// `tables` with each parent before its children, cycles aside.
std::vector<TableName> ParentsFirst(const std::vector<TableName>& tables, const Catalog& catalog);

}  // namespace levada::mysql
