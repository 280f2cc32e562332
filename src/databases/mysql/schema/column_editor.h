#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "databases/mysql/schema/table_change.h"

namespace levada::mysql {

/// Finishes a column for a table whose default character set is `table_charset`, which may be unknown.
Result<ColumnDef> ResolveColumn(const ColumnSpec& spec, const std::string& table_charset);

/// A table's columns after a change.
struct EditedColumns {
  /// The column that a key which named `old_name` now indexes; null if it is gone.
  [[nodiscard]] const ColumnDef* Successor(const std::string& old_name) const;

  std::vector<ColumnDef> columns;
  std::vector<std::string> old_names;  ///< For each column. A new one has its own name here.
};

/// Applies all of a statement's clauses at once, as the server does: each names a column as it was before the
/// statement, except that AFTER uses the new names. `charset` is the table's new default, and `converts` is
/// whether every text column takes it.
Result<EditedColumns> EditColumns(const TableDef& before, const TableChange& change,
                                  const std::string& charset, bool converts);

}  // namespace levada::mysql
