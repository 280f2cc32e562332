#include "transforms/spark/value.h"

#include <algorithm>

#include "transforms/duckdb_statement.h"

namespace levada::transforms::spark {
namespace {

int DepthOf(const Type& type) {
  int depth = 0;
  for (const Type& part : type.parts) depth = std::max(depth, DepthOf(part) + 1);
  return depth;
}

}  // namespace

Value Value::Null(const Type& type) { return Typed(type, "NULL"); }

Value Value::Text(const std::string& text) {
  std::string sql;
  for (const char c : duckdb::QuoteText(text))
    sql += c == '\0' ? "' || chr(0) || '" : std::string_view(&c, 1);
  Value value = Typed(Kind::kString, sql);
  value.literal = value.name = text;
  return value;
}

std::string Fill(std::string_view pattern, std::span<const Value> values) {
  std::string sql;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view next = pattern.substr(at, 3);
    if (next.size() == 3 && next[0] == '{' && next[2] == '}' && next[1] >= '0' && next[1] <= '9') {
      LEVADA_CHECK(std::cmp_less(next[1] - '0', values.size()));
      sql += values[next[1] - '0'].sql;
      at += 2;
    } else {
      sql += next[0];
    }
  }
  return sql;
}

std::string JoinSql(std::span<const Value> values, std::string_view separator) {
  std::string sql;
  for (const Value& value : values) sql.append(sql.empty() ? "" : separator).append(value.sql);
  return sql;
}

Value Typed(const Type& type, std::string_view sql) {
  return {type, fmt::format("CAST({} AS {})", sql, type.Sql())};
}

Value Make(const Type& type, std::string_view pattern, const Values& values) {
  return Typed(type, Fill(pattern, values));
}

Value FieldOf(const Value& record, std::size_t index) {
  const std::string& name = record.type.names[index];
  return {.type = record.type.parts[index],
          .sql = fmt::format("struct_extract({}, {})", record.sql, duckdb::QuoteText(name)),
          .name = name};
}

Value StructOf(std::vector<std::string> names, const Values& fields) {
  Value record{Kind::kStruct};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    record.type.parts.push_back(fields[i].type);
    record.sql += fmt::format("{}{} := {}", i == 0 ? "" : ", ", duckdb::QuoteName(names[i]), fields[i].sql);
  }
  record.type.names = std::move(names);
  record.sql = fmt::format("struct_pack({})", record.sql);
  return record;
}

// The name follows from the type alone, so that equal expressions have equal SQL, as GROUP BY needs.
Value ItemOf(const Value& list) { return {list.type.parts[0], fmt::format("item{}", DepthOf(list.type))}; }

Value MapItems(const Value& list, const Value& body) {
  return {Type::Array(body.type),
          Fill("list_transform({0}, lambda {1}: {2})", Values{list, ItemOf(list), body})};
}

Value KeysOf(const Value& map) {
  return {Type::Array(map.type.parts[0]), fmt::format("map_keys({})", map.sql)};
}
Value ValuesOf(const Value& map) {
  return {Type::Array(map.type.parts[1]), fmt::format("map_values({})", map.sql)};
}

Type DecimalBeside(const Value& value) {
  if (!value.type.is_integral() || !value.literal || value.type.kind == Kind::kByte)
    return value.type.AsDecimal();
  return Type::Decimal(static_cast<int>(value.literal->size()) - (value.literal->starts_with('-') ? 1 : 0),
                       0);
}

Value Wrapped(const Type& type, std::string_view wide) {
  return Typed(type,
               type.bits() == 64 ? std::string(wide) : fmt::format("spark_wrap({}, {})", wide, type.bits()));
}

}  // namespace levada::transforms::spark
