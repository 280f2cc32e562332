#include "databases/dialect.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <ranges>
#include <utility>

#include "base/byte_reader.h"
#include "base/calendar_text.h"
#include "base/strings.h"
#include "databases/mysql/client/sql_text.h"
#include "databases/sqlite/values.h"
#include "model/cell.h"
#include "model/source_types.h"

namespace levada::sql {
namespace {

template <typename Write>
std::string Written(const Write& write) {
  std::array<char, kMaxNumberText + 32> text{};
  return {text.data(), write(text.data())};
}

std::string InvalidDateText(const Column& column, const Note::Moment& moment) {
  return Written([&](char* at) {
    at = WriteDate(at, moment.year, static_cast<unsigned>(moment.month), static_cast<unsigned>(moment.day));
    if (column.type == ValueType::kDate) return at;
    *at++ = ' ';
    return WriteClock(at, static_cast<std::uint64_t>(moment.microsecond_of_day), column.scale.value_or(6));
  });
}

std::string DecimalText(const Column& column, std::string_view bytes) {
  WideInteger value;
  value.words.fill((bytes.back() & 0x80) != 0 ? UINT64_MAX : 0);
  std::memcpy(value.words.data(), bytes.data(), bytes.size());
  return Written([&](char* at) { return WriteDecimal(at, value, column.scale.value_or(0)); });
}

/// MySQL sorts a SET by the bits of its members.
std::string MembersText(const Column& column, std::string_view labels) {
  std::uint64_t members = 0;
  for (const auto label : std::views::split(labels, ',')) {
    const auto found = std::ranges::find(column.labels, std::string_view(label));
    if (found != column.labels.end()) members |= std::uint64_t{1} << (found - column.labels.begin());
  }
  return fmt::to_string(members);
}

std::string TextOf(Engine engine, const Column& column, std::string_view value) {
  using enum ValueType;
  const char* bytes = value.data();
  const int scale = column.scale.value_or(6);
  switch (column.type) {
    case kInt8:
      return fmt::to_string(int{Load<std::int8_t>(bytes)});
    case kInt16:
    case kYear:
      return fmt::to_string(Load<std::int16_t>(bytes));
    case kInt32:
      return fmt::to_string(Load<std::int32_t>(bytes));
    case kInt64:
      return fmt::to_string(Load<std::int64_t>(bytes));
    case kUInt8:
    case kUInt16:
    case kUInt32:
    case kUInt64:
    case kBit:
      return fmt::to_string(ByteReader(value).UInt(value.size()));
    case kFloat:
      return fmt::to_string(double{Load<float>(bytes)});  // Databases widen the column to compare it.
    case kDouble:
      return fmt::to_string(Load<double>(bytes));
    case kDecimal:
      return DecimalText(column, value);
    case kDate:
      return Written([&](char* at) { return WriteDate(at, Load<std::int32_t>(bytes)); });
    case kTime:
      return Written([&](char* at) { return WriteDuration(at, Load<std::int64_t>(bytes), scale); });
    case kDateTime:
    case kTimestamp:
      return Written([&](char* at) { return WriteDateTime(at, Load<std::int64_t>(bytes), scale); });
    case kEnum: {
      const auto ordinal = Load<std::uint16_t>(bytes);
      if (engine == Engine::kMySql) return fmt::to_string(ordinal);
      return ordinal == 0 ? "" : column.labels[ordinal - 1];
    }
    case kSet:
      return engine == Engine::kMySql ? MembersText(column, value) : std::string(value);
    case kText:
    case kJson:
      return std::string(value);
    case kBytes:
    case kGeometry:
    case kVector:
      return ToHex(value);
  }
  std::unreachable();
}

Error NotAValue(const Column& column, std::string_view text) {
  return Fail(ErrorKind::kBadData, "'{}' is no value of column '{}', which is {}", text, column.name,
              column.source_type);
}

Result<std::string> QuoteExactNumber(const Column& column, std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (!ParseNumber<double>(digits) || digits.find_first_not_of("0123456789.") != std::string_view::npos)
    return NotAValue(column, text);
  return std::string(text);
}

Result<std::string> QuoteFloat(Engine engine, const Column& column, std::string_view text) {
  const std::optional<double> value = ParseNumber<double>(text);
  if (!value) return NotAValue(column, text);
  if (engine == Engine::kPostgres) return std::isnan(*value) ? "'NaN'" : fmt::format("'{}'", *value);
  if (std::isfinite(*value)) return fmt::format("{:.16e}", *value);
  if (engine == Engine::kMySql || std::isnan(*value)) return NotAValue(column, text);
  return *value < 0 ? "-9e999" : "9e999";
}

Result<std::string> QuoteBytes(Engine engine, const Column& column, std::string_view digits) {
  if (!FromHex(digits)) return NotAValue(column, digits);
  return engine == Engine::kPostgres ? fmt::format("decode('{}', 'hex')", digits)
                                     : fmt::format("x'{}'", digits);
}

/// The type that MySQL must be told a text is of, if any.
std::string_view MySqlCast(const Column& column) {
  if (column.type == ValueType::kTime) return "TIME(6)";
  if (column.type == ValueType::kJson) return "JSON";
  return column.source_type == "uuid" ? "UUID" : "";
}

}  // namespace

std::string QuoteName(Engine engine, std::string_view name) {
  return engine == Engine::kMySql ? mysql::QuoteName(name) : Enclosed(name, '"');
}

std::string QuoteName(Engine engine, const TableName& table) {
  if (engine == Engine::kSqlite || table.database.empty()) return QuoteName(engine, table.table);
  return QuoteName(engine, table.database) + "." + QuoteName(engine, table.table);
}

// No literal depends on whether the session takes a backslash for an escape.
Result<std::string> QuoteText(Engine engine, std::string_view text) {
  const bool has_nul = text.contains('\0');
  const bool has_backslash = text.contains('\\');
  if (engine == Engine::kMySql && (has_nul || has_backslash)) return mysql::QuoteText(text);
  if (engine == Engine::kSqlite && has_nul) return fmt::format("CAST(x'{}' AS TEXT)", ToHex(text));
  if (has_nul) return Fail(ErrorKind::kBadData, "PostgreSQL cannot hold text with a NUL character");
  if (engine == Engine::kPostgres && has_backslash) return "E" + Enclosed(text, '\'', "\\");
  return Enclosed(text, '\'');
}

Result<std::string> QuoteValue(Engine engine, const TableRows& rows, std::size_t image, std::size_t column) {
  const std::optional<std::string> text = ValueText(engine, rows, image, column);
  return text ? QuoteAs(engine, rows.schema->columns[column], *text) : "NULL";
}

std::optional<std::string> ValueText(Engine engine, const TableRows& rows, std::size_t image,
                                     std::size_t column) {
  const Column& of = rows.schema->columns[column];
  const Cell cell = CellAt(rows, image, column);
  if (const auto* value = std::get_if<std::string_view>(&cell)) return TextOf(engine, of, *value);
  const Note note = std::get<Note>(cell);
  return note.is_invalid_date() ? std::optional(InvalidDateText(of, note.invalid_date())) : std::nullopt;
}

Result<std::string> QuoteAs(Engine engine, const Column& column, std::string_view text) {
  using enum ValueType;
  switch (column.type) {
    case kFloat:
    case kDouble:
      return QuoteFloat(engine, column, text);
    case kBytes:
    case kGeometry:
    case kVector:
      return QuoteBytes(engine, column, text);
    case kEnum:
    case kSet:
      return engine == Engine::kMySql ? QuoteExactNumber(column, text) : QuoteText(engine, text);
    case kDate:
    case kTime:
    case kDateTime:
    case kTimestamp:
    case kText:
    case kJson: {
      if (engine == Engine::kSqlite && sqlite::StandsForNumber(column, text)) return std::string(text);
      if (engine == Engine::kPostgres && column.type == kTimestamp)
        return QuoteText(engine, fmt::format("{}+00", text));
      std::string quoted = LEVADA_TRY(QuoteText(engine, text));
      if (engine != Engine::kMySql || MySqlCast(column).empty()) return quoted;
      return fmt::format("CAST({} AS {})", quoted, MySqlCast(column));
    }
    default:
      if (engine == Engine::kPostgres && column.source_type == source_types::kBoolean)
        return QuoteText(engine, text);
      return QuoteExactNumber(column, text);
  }
}

std::string Subquery(Engine engine, std::string_view query, std::string_view alias) {
  query = query.substr(0, query.find_last_not_of("; \t\r\n") + 1);
  // The line break ends a comment that the query may end with.
  return fmt::format("({}\n) AS {}", query, QuoteName(engine, alias));
}

}  // namespace levada::sql
