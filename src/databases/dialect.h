#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "model/table_rows.h"

/// The only ways in which names and values enter a statement.
namespace levada::sql {

enum class Engine : std::uint8_t { kMySql, kPostgres, kSqlite };

std::string QuoteName(Engine engine, std::string_view name);

/// The `database` of a table is its schema in PostgreSQL, and is left out in SQLite.
std::string QuoteName(Engine engine, const TableName& table);

/// A literal of UTF-8 text. PostgreSQL cannot hold a NUL, which is a kBadData error.
Result<std::string> QuoteText(Engine engine, std::string_view text);

/// A literal that equals the value in a column of the type that it was read from, and sorts as that does.
Result<std::string> QuoteValue(Engine engine, const TableRows& rows, std::size_t image, std::size_t column);

/// QuoteValue in two steps, for a position that is stored between them. The text is a number, a date and time
/// in UTC, bytes in hexadecimal, or the value itself; a NULL has none. Text that is no such value is
/// kBadData.
std::optional<std::string> ValueText(Engine engine, const TableRows& rows, std::size_t image,
                                     std::size_t column);
Result<std::string> QuoteAs(Engine engine, const Column& column, std::string_view text);

/// What to put after FROM to read a user's SELECT.
std::string Subquery(Engine engine, std::string_view query, std::string_view alias);

}  // namespace levada::sql
