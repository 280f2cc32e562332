#pragma once

#include "base/result.h"
#include "databases/mysql/client/server_version.h"
#include "databases/mysql/schema/catalog.h"
#include "databases/mysql/schema/table_change.h"

namespace levada::mysql {

/// The table once `change` is applied, under its old name; a new table starts with no columns. The error says
/// where the change contradicts `before`, or what it depends on that is not known.
Result<TableDef> EditTable(const TableDef& before, TableChange change, ServerVersion version,
                           const Catalog& catalog);

/// Whether `change` may give a table another definition. `before` is null if the table is uncertain.
bool MayReshape(const TableChange& change, const TableDef* before);

}  // namespace levada::mysql
