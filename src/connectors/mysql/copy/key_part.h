#pragma once

#include <string>

#include "base/byte_reader.h"
#include "databases/mysql/schema/table_def.h"
#include "model/cell.h"

/// One column of a RowKey. Parts delimit themselves, and those of keys that sort locally sort bytewise as
/// their values do.
namespace levada::mysql {

/// `cell` is a value or an invalid date.
void AppendKeyPart(const Column& column, const Cell& cell, std::string& key);

/// Reads a part and returns it as an SQL literal. `def` and `column` describe the same column.
std::string ReadKeyLiteral(const ColumnDef& def, const Column& column, ByteReader& key);

}  // namespace levada::mysql
