#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/byte_buffer.h"
#include "databases/buffered_scan.h"
#include "databases/postgres/connection.h"

/// PostgreSQL's types as the model's. docs/sync.md has the table.
namespace levada::postgres {

/// The type of a column, with any domain resolved.
struct Type {
  std::uint32_t oid = 0;
  int modifier = -1;
  std::string name;                 ///< As format_type spells it.
  std::vector<std::string> labels;  ///< Of an enum.
};

/// A column with no name.
Column ColumnOf(Type type, bool as_text);

/// What to put between SELECT and FROM. No item takes its column's name if it would sort otherwise.
std::string SelectList(const TableSchema& schema);

/// Decodes rows of that list. `fields` that do not suit the schema, as after DDL, are a kBadData error.
Result<sql::RowsDecoder> MakeDecoder(SchemaPtr schema, std::span<const ResultField> fields);

}  // namespace levada::postgres
