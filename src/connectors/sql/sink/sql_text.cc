#include "connectors/sql/sink/sql_text.h"

#include <algorithm>
#include <cmath>

#include "base/numeral.h"
#include "base/strings.h"

namespace levada::sql {
namespace {

using enum Field::Form;
using Kind = Type::Kind;

void AppendHex(std::string_view before, std::string_view bytes, std::string_view after, std::string& sql) {
  sql.append(before).append(ToHex(bytes)).append(after);
}

/// Gives each of the `special` characters as a backslash and its counterpart among the `letters`.
[[gnu::always_inline]] inline void AppendEscaped(std::string_view text, std::string_view special,
                                                 std::string_view letters, std::string& out) {
  while (true) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_first_of(text, special) - text.begin());
    out.append(text.substr(0, plain));
    if (plain == text.size()) return;
    out += '\\';
    out += letters[special.find(text[plain])];
    text.remove_prefix(plain + 1);
  }
}

/// SQLite does not always read a decimal fraction as the nearest double.
std::string SqliteReal(double number) {
  if (std::isinf(number)) return number < 0 ? "-9e999" : "9e999";
  constexpr int kMantissaBits = 53;
  constexpr int kLongestShift = 62;
  int exponent = 0;
  const auto mantissa = static_cast<std::int64_t>(std::ldexp(std::frexp(number, &exponent), kMantissaBits));
  std::string sql = fmt::format("({}*1.0", mantissa);
  for (exponent -= kMantissaBits; exponent != 0;) {
    const int shift = std::clamp(exponent, -kLongestShift, kLongestShift);
    sql += fmt::format("{}{}", shift < 0 ? '/' : '*', std::int64_t{1} << std::abs(shift));
    exponent -= shift;
  }
  return sql + ")";
}

void AppendSqlite(const Field& field, Value value, std::string& sql) {
  const Parameter parameter = ParameterOf(field, value);
  if (const auto* integer = std::get_if<std::int64_t>(&parameter)) {
    sql += std::to_string(*integer);
  } else if (const auto* real = std::get_if<double>(&parameter)) {
    sql += SqliteReal(*real);
  } else if (field.form == kBytes) {
    AppendHex("x'", value.text(), "'", sql);
  } else {
    sql += QuoteText(Engine::kSqlite, value.text()).value();
  }
}

void AppendMySql(const Field& field, std::string_view text, std::string& sql) {
  if (field.form == kBytes) {
    AppendHex("x'", text, "'", sql);
  } else if (field.form == kText) {
    sql += QuoteText(Engine::kMySql, text).value();
  } else {
    sql += text;
    if (field.form == kReal && text.find_first_of("eE") == std::string_view::npos)
      sql += "e0";  // Not a decimal.
  }
}

/// Whether `=` alone may pass over a row that has the value, or is not defined.
bool IsHardToCompare(const Server& server, const Field& field) {
  const Type& type = field.fit.target();
  if (server.is_postgres()) return type.name == "json" || (type.kind == Kind::kOther && !field.is_key);
  return server.is_mysql() && type.kind == Kind::kJson;
}

void AppendEquality(const Server& server, const Field& field, Value value, std::string& sql) {
  if (!value.has_text()) {
    sql.append(field.name).append(" IS NULL");
    return;
  }
  std::string literal;
  AppendLiteral(server, field, value, literal);
  if (!IsHardToCompare(server, field)) {
    sql.append(field.name).append("=").append(literal);
  } else if (server.is_mysql()) {
    sql += fmt::format("{}=CAST({} AS JSON)", field.name, literal);
  } else {
    // The CASE gives the literal the column's type, so that both are spelled alike.
    sql += fmt::format("{0}::text=(CASE WHEN false THEN {0} ELSE {1} END)::text", field.name, literal);
  }
  if (!field.is_loose) return;
  sql.append(" AND ").append(ExactlyOf(server, field)).append("=");
  if (server.is_mysql()) return AppendHex("x'", value.text(), "'", sql);
  sql += literal;
}

bool IsListable(const Server& server, const Field& field, Rows rows) {
  return !IsHardToCompare(server, field) &&
         std::ranges::all_of(rows, [&](Row row) { return field.In(row).has_text(); });
}

std::string InList(const Server& server, const Field& field, Rows rows) {
  std::string sql = field.name + " IN (";
  for (Row row : rows) {
    AppendLiteral(server, field, field.In(row), sql);
    sql += ',';
  }
  sql.back() = ')';
  return sql;
}

}  // namespace

void AppendLiteral(const Server& server, const Field& field, Value value, std::string& sql) {
  if (!value.has_text()) {
    sql += "NULL";
  } else if (server.is_sqlite()) {
    AppendSqlite(field, value, sql);
  } else if (server.is_mysql()) {
    AppendMySql(field, value.text(), sql);
  } else if (field.form == kBytes) {
    AppendHex("E'\\\\x", value.text(), "'", sql);
  } else {
    sql += QuoteText(Engine::kPostgres, value.text()).value();  // Text that fits has no NUL.
  }
}

Parameter ParameterOf(const Field& field, Value value) {
  if (!value.has_text()) return {};
  const std::string_view text = value.text();
  if (field.form == kBytes) return BytesParameter{text};
  if (field.form == kInteger || field.form == kNumberOrText) {
    if (const auto integer = ParseNumber<std::int64_t>(text)) return *integer;
  }
  if (field.form == kReal || field.form == kNumberOrText) {
    if (const auto real = field.form == kReal ? ParseNumber<double>(text) : ExactDouble(text)) return *real;
  }
  return text;
}

void AppendCopied(const Field& field, Value value, std::string& data) {
  const std::string_view text = value.text();
  if (!value.has_text()) {
    data += "\\N";
    return;
  }
  if (field.form == kBytes) return AppendHex("\\\\x", text, "", data);
  AppendEscaped(text, "\\\t\n\r", "\\tnr", data);
}

std::string ArrayOf(const Field& field, Rows rows) {
  std::string array = "{";
  for (Row row : rows) {
    const Value value = field.In(row);
    if (!value.has_text()) {
      array += "NULL";
    } else if (field.form == kBytes) {
      AppendHex("\\\\x", value.text(), "", array);
    } else {
      array += '"';
      AppendEscaped(value.text(), "\"\\", "\"\\", array);
      array += '"';
    }
    array += ',';
  }
  array.back() = '}';
  // A cast to a length would cut or pad a value that the column refuses.
  const Type& type = field.fit.target();
  std::string_view element = type.sql;
  if (type.kind == Kind::kText) element = "text";
  if (type.kind == Kind::kBits) element = "varbit";
  return fmt::format("{}::{}[]", QuoteText(Engine::kPostgres, array).value(), element);
}

std::string ExactlyOf(const Server& server, const Field& field) {
  if (server.is_mysql()) return fmt::format("CAST(CONVERT({} USING utf8mb4) AS BINARY)", field.name);
  return field.name + (server.is_sqlite() ? " COLLATE BINARY" : "::text COLLATE \"C\"");
}

std::string Equality(const Server& server, const Fields& fields, const Value* row) {
  std::string sql;
  for (const Field* field : fields) {
    if (!sql.empty()) sql += " AND ";
    AppendEquality(server, *field, field->In(row), sql);
  }
  return sql;
}

std::string Sieve(const Server& server, const Fields& fields, Rows rows) {
  constexpr int kMostLists = 3;
  std::string sql;
  int lists = 0;
  for (const Field* field : fields) {
    if (IsListable(server, *field, rows) && lists++ < kMostLists)
      sql = Both(sql, InList(server, *field, rows));
  }
  return sql;
}

std::string Membership(const Server& server, const Fields& fields, Rows rows, bool are_indexed) {
  if (fields.size() == 1 && !fields[0]->is_loose && IsListable(server, *fields[0], rows))
    return InList(server, *fields[0], rows);
  std::string any;
  for (Row row : rows) any.append(any.empty() ? "(" : " OR ").append(Equality(server, fields, row));
  any += ')';
  return rows.size() == 1 || (are_indexed && fields.size() > 1) ? any
                                                                : Both(Sieve(server, fields, rows), any);
}

std::string Both(std::string_view a, std::string_view b) {
  return fmt::format("{}{}{}", a, a.empty() || b.empty() ? "" : " AND ", b);
}

std::string NameList(const Fields& fields) {
  std::string list;
  for (const Field* field : fields) list.append(list.empty() ? "" : ",").append(field->name);
  return list;
}

}  // namespace levada::sql
