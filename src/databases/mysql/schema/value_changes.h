#pragma once

#include "databases/mysql/schema/table_change.h"

namespace levada::mysql {

/// Whether `change`, which made `after` of `before`, may have given existing rows values that they did not
/// have: anything but NULL in a new column, or other values in an old one. Either table is null if it is not
/// known.
bool MayChangeValues(const TableChange& change, const TableDef* before, const TableDef* after);

}  // namespace levada::mysql
