#pragma once

#include <string_view>

#include "base/result.h"
#include "databases/mysql/schema/table_def.h"

/// Servers describe tables in three-byte UTF-8, so information_schema and SHOW CREATE TABLE show '?' for any
/// other character in a label of an ENUM or SET, and mangle labels that are binary.
namespace levada::mysql {

class Connection;

/// Whether a label that the server described may differ from the one that it holds. `charset` is the
/// column's, and may be unknown.
bool MayBeGarbled(std::string_view label, std::string_view charset);

/// Puts right the labels of `column` that may be garbled. MySQL before 9 shows a label only in a row that
/// holds it; one that is not found among the first rows stays as described, with a warning in the log.
Result<void> RecoverLabels(Connection& connection, const TableName& table, ColumnDef& column);

}  // namespace levada::mysql
