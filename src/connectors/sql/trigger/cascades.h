#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/table_schema.h"

/// MySQL fires no trigger for what a foreign key does to child rows, so those rows are found from above.
namespace levada::sql::trigger {

/// The foreign keys that have an action, by child: those of a table and of all its ancestors.
using Lineage = std::map<TableName, std::vector<ForeignKey>>;

/// One way in which a change of some row changes rows of a table.
struct Reach {
  enum class Cause : std::uint8_t { kDelete, kUpdate };

  /// `path[0]` is a key of `child`, each other is a key of the parent before it, and the last parent is the
  /// table of the row that was changed.
  TableName child;
  std::vector<ForeignKey> path;
  Cause cause = Cause::kDelete;

  /// Whether the rows of `child` that the path leads to are the table's, and can be found again by their
  /// keys. If not, that there is such a row says only that the table must be copied again.
  bool is_traceable = false;
};

std::vector<Reach> ReachesOf(const TableName& table, const std::vector<std::string>& key,
                             const Lineage& lineage);

}  // namespace levada::sql::trigger
