#pragma once

#include "base/result.h"
#include "databases/mysql/client/server_version.h"
#include "databases/mysql/schema/column_editor.h"
#include "databases/mysql/schema/table_change.h"

namespace levada::mysql {

/// Gives `after`, which has its columns and engine, the indexes of `before` as `change` leaves them. Unnamed
/// ones get the names that the server gives, and a primary key's columns become NOT NULL.
Result<void> EditKeys(const TableDef& before, const TableChange& change, const EditedColumns& edited,
                      ServerVersion version, TableDef& after);

}  // namespace levada::mysql
