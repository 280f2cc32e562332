#include "transforms/spark/types.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "formats/avro/columns.h"
#include "transforms/duckdb_result.h"
#include "transforms/duckdb_statement.h"

namespace levada::transforms::spark {
namespace {

using enum Kind;

struct Leaf {
  std::string_view spark;
  std::string_view duckdb;
  avro::Kind avro = avro::Kind::kNull;
  avro::Logical logical = avro::Logical::kNone;
};

/// By Kind.
constexpr auto kLeaves = std::to_array<Leaf>({
    {"void", "INTEGER"},
    {"boolean", "BOOLEAN", avro::Kind::kBoolean},
    {"tinyint", "TINYINT", avro::Kind::kInt},
    {"smallint", "SMALLINT", avro::Kind::kInt},
    {"int", "INTEGER", avro::Kind::kInt},
    {"bigint", "BIGINT", avro::Kind::kLong},
    {"float", "FLOAT", avro::Kind::kFloat},
    {"double", "DOUBLE", avro::Kind::kDouble},
    {"decimal", "DECIMAL"},
    {"string", "VARCHAR", avro::Kind::kString},
    {"binary", "BLOB", avro::Kind::kBytes},
    {"date", "DATE", avro::Kind::kInt, avro::Logical::kDate},
    {"timestamp_ntz", "TIMESTAMP", avro::Kind::kLong, avro::Logical::kLocalTimestampMicros},
    {"timestamp", "TIMESTAMP", avro::Kind::kLong, avro::Logical::kTimestampMicros},
    {"interval month", "BIGINT"},
    {"interval day", "BIGINT"},
    {"interval day to second", "BIGINT"},
});

const Leaf& LeafOf(Kind kind) { return kLeaves.at(static_cast<std::size_t>(kind)); }

/// `type` is as avro::TypeOf gives it.
Result<Type> FromAvro(const avro::Type& nullable) {
  const avro::Type& type = avro::WithoutNull(nullable);
  if (type.logical == avro::Logical::kDecimal) {
    if (type.precision <= kMostDigits) return Type::Decimal(type.precision, type.scale);
    return Fail(ErrorKind::kConfig, "Spark has no decimal of {} digits", type.precision);
  }
  if (type.logical == avro::Logical::kTimeMicros) return Type(kLong);
  if (type.logical == avro::Logical::kJson) return Type(kString);
  if (type.kind == avro::Kind::kArray) return Type::Array(LEVADA_TRY(FromAvro(type.item())));
  if (type.kind == avro::Kind::kMap) return Type::Map(kString, LEVADA_TRY(FromAvro(type.item())));
  for (const Kind kind :
       {kBoolean, kInt, kLong, kFloat, kDouble, kString, kBinary, kDate, kLocalTimestamp, kTimestamp}) {
    if (LeafOf(kind).avro == type.kind && LeafOf(kind).logical == type.logical) return Type(kind);
  }
  Type record(kStruct);
  for (const avro::Field& field : type.fields) {
    record.names.push_back(field.name);
    record.parts.push_back(LEVADA_TRY(FromAvro(*field.type)));
  }
  return record;
}

/// `records` counts those made so far, since each needs a name of its own.
Result<avro::TypePtr> ToAvro(const Type& type, int& records) {
  if (type.is_interval() || (type.kind == kMap && type.parts[0].kind != kString)) {
    return Fail(ErrorKind::kConfig, "no column can have the type {}", type);
  }
  if (type.kind == kDecimal) return avro::Nullable(avro::Decimal(type.precision, type.scale));
  if (!type.is_nested())
    return avro::Nullable(avro::Primitive(LeafOf(type.kind).avro, LeafOf(type.kind).logical));
  if (type.kind != kStruct) {
    avro::TypePtr item = LEVADA_TRY(ToAvro(type.parts.back(), records));
    return avro::Nullable(avro::Make(
        {.kind = type.kind == kMap ? avro::Kind::kMap : avro::Kind::kArray, .children = {std::move(item)}}));
  }
  avro::Type record{.kind = avro::Kind::kRecord, .name = fmt::format("record{}", records++)};
  for (std::size_t i = 0; i < type.parts.size(); ++i) {
    record.fields.emplace_back(type.names[i], LEVADA_TRY(ToAvro(type.parts[i], records)));
  }
  return avro::Nullable(avro::Make(std::move(record)));
}

/// Avro has no narrower integer than an int.
Type WithWholeInts(Type type) {
  if (type.kind == kByte || type.kind == kShort) return kInt;
  for (Type& part : type.parts) part = WithWholeInts(std::move(part));
  return type;
}

std::optional<Type> WiderParts(Type a, const Type& b) {
  if (a.parts.size() != b.parts.size() || !std::ranges::equal(a.names, b.names, EqualsIgnoringCase)) {
    return std::nullopt;
  }
  for (std::size_t i = 0; i < a.parts.size(); ++i) {
    std::optional<Type> part = Wider(a.parts[i], b.parts[i]);
    if (!part) return std::nullopt;
    a.parts[i] = *std::move(part);
  }
  return a;
}

}  // namespace

Type Type::Decimal(int precision, int scale) {
  Type type(kDecimal);
  type.precision = std::min(precision, kMostDigits);
  type.scale = std::min(scale, kMostDigits);
  return type;
}

Type Type::Array(Type item) {
  Type type(kArray);
  type.parts.push_back(std::move(item));
  return type;
}

Type Type::Map(Type key, Type value) {
  Type type(kMap);
  type.parts = {std::move(key), std::move(value)};
  return type;
}

Type Type::AsDecimal() const {
  if (kind == kDecimal) return *this;
  return Decimal(kind == kByte ? 3 : kind == kShort ? 5 : kind == kInt ? 10 : 20, 0);
}

std::string Type::Sql() const {
  if (kind == kDecimal) return fmt::format("DECIMAL({}, {})", precision, scale);
  if (kind == kArray) return parts[0].Sql() + "[]";
  if (kind == kMap) return fmt::format("MAP({}, {})", parts[0].Sql(), parts[1].Sql());
  if (kind != kStruct) return std::string(LeafOf(kind).duckdb);
  std::vector<std::string> fields;
  fields.reserve(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i)
    fields.push_back(duckdb::QuoteName(names[i]) + " " + parts[i].Sql());
  return fmt::format("STRUCT({})", fmt::join(fields, ", "));
}

std::string format_as(const Type& type) {
  if (type.kind == kDecimal) return fmt::format("decimal({},{})", type.precision, type.scale);
  if (!type.is_nested()) return std::string(LeafOf(type.kind).spark);
  std::vector<std::string> parts;
  parts.reserve(type.parts.size());
  for (std::size_t i = 0; i < type.parts.size(); ++i) {
    parts.push_back((type.kind == kStruct ? type.names[i] + ":" : "") + format_as(type.parts[i]));
  }
  return fmt::format("{}<{}>",
                     type.kind == kArray ? "array"
                     : type.kind == kMap ? "map"
                                         : "struct",
                     fmt::join(parts, ","));
}

std::optional<Type> Wider(const Type& a, const Type& b) {
  if (a.kind > b.kind) return Wider(b, a);
  if (a == b || a.kind == kNull) return b;
  if (a.is_number() && b.kind == kDecimal) {
    if (a.is_real()) return kDouble;
    const Type other = a.AsDecimal();
    const int scale = std::max(other.scale, b.scale);
    return Type::Decimal(std::max(other.precision - other.scale, b.precision - b.scale) + scale, scale);
  }
  if (a.is_number() && (b.is_number() || b.kind == kString)) return b;
  if (b.is_moment() && (a.is_moment() || a.kind == kString)) return a.is_moment() ? b : a;
  return a.kind == b.kind ? WiderParts(a, b) : std::nullopt;
}

Result<Type> TypeOf(const Column& column) {
  // As expressions take them; a value that needs more is an error.
  if (column.type == ValueType::kDecimal) return Type::Decimal(column.precision, column.scale.value_or(0));
  if (column.is_body) return Type(kString);
  const avro::TypePtr type = LEVADA_TRY(avro::TypeOf(column, "row"));
  return type ? FromAvro(*type) : Type();
}

Result<Stored> Store(const std::string& name, const Type& type) {
  int records = 0;
  Stored stored{avro::ColumnOf(name, *LEVADA_TRY(ToAvro(type, records).While("{}", name))),
                WithWholeInts(type).Sql()};
  if (type.kind == kNull) stored.sql_type = "VARCHAR";
  if (type.kind == kDecimal) {
    stored.sql_type = Type::Decimal(std::max(type.precision, duckdb::kMostDigitsIn64Bits), type.scale).Sql();
  }
  return stored;
}

}  // namespace levada::transforms::spark
