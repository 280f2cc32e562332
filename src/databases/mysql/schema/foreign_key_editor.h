#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "databases/mysql/client/server_version.h"
#include "databases/mysql/schema/catalog.h"
#include "databases/mysql/schema/column_editor.h"
#include "databases/mysql/schema/table_change.h"

namespace levada::mysql {

/// Pairs of an old name and a new one.
using ColumnRenames = std::vector<std::pair<std::string, std::string>>;

/// Gives `after`, which has its columns and keys, the foreign keys of `before` as `change` leaves them.
/// Their parents are looked up in `catalog`.
Result<void> EditForeignKeys(const TableDef& before, const TableChange& change, const EditedColumns& edited,
                             ServerVersion version, const Catalog& catalog, TableDef& after);

/// The table under another name. The foreign keys that the server named after it are renamed with it.
TableDef Renamed(TableDef table, const TableName& name);

/// `child` once its parent `from` has become `to`, with some columns renamed.
TableDef FollowParent(TableDef child, const TableName& from, const TableName& to,
                      const ColumnRenames& columns);

void SortForeignKeys(TableDef& table);

}  // namespace levada::mysql
