#pragma once

#include <memory>
#include <string_view>

#include "databases/sqlite/connection.h"

/// SQLite's declared types as the model's. docs/sync.md has the table. Any column can hold any value, so each
/// value is checked.
namespace levada::sqlite {

/// A column with no name. Its source type claims no length or range that SQLite would not enforce.
Column ColumnOf(std::string_view declared_type, bool as_text);

/// Whether `text`, read from `column`, must be written as a number to equal the value that it was read from.
bool StandsForNumber(const Column& column, std::string_view text);

/// Reads `statement`, which selects the columns of `schema`.
std::unique_ptr<sql::Scan> MakeScan(Connection& connection, Prepared statement, SchemaPtr schema);

}  // namespace levada::sqlite
