#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/table_schema.h"

/// Spark SQL, translated to DuckDB's with Spark's own rules for types. The meaning is that of Spark 3.5 with
/// its default settings, so ANSI mode is off.
namespace levada::transforms::spark {

/// Numbers are in the order in which they widen, but for decimals.
enum class Kind : std::uint8_t {
  kNull,
  kBoolean,
  kByte,
  kShort,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kDecimal,
  kString,
  kBinary,
  kDate,
  kLocalTimestamp,
  kTimestamp,
  kMonths,  ///< An interval that counts months.
  kDays,    ///< One of whole days, which counts microseconds like the next.
  kMicros,
  kArray,
  kMap,
  kStruct,
};

inline constexpr int kMostDigits = 38;

struct Type {
  Type(Kind its_kind = Kind::kNull) : kind(its_kind) {}

  /// With no more digits than Spark has.
  static Type Decimal(int precision, int scale);
  static Type Array(Type item);
  static Type Map(Type key, Type value);

  [[nodiscard]] bool is_integral() const { return kind >= Kind::kByte && kind <= Kind::kLong; }
  [[nodiscard]] bool is_real() const { return kind == Kind::kFloat || kind == Kind::kDouble; }
  [[nodiscard]] bool is_number() const { return kind >= Kind::kByte && kind <= Kind::kDecimal; }
  [[nodiscard]] bool is_moment() const { return kind >= Kind::kDate && kind <= Kind::kTimestamp; }
  [[nodiscard]] bool is_interval() const { return kind >= Kind::kMonths && kind <= Kind::kMicros; }
  [[nodiscard]] bool is_nested() const { return kind >= Kind::kArray; }

  /// Of an integral type.
  [[nodiscard]] int bits() const { return 8 << (static_cast<int>(kind) - static_cast<int>(Kind::kByte)); }

  /// For an integral or decimal type, the decimal that holds it.
  [[nodiscard]] Type AsDecimal() const;

  /// As DuckDB spells it. Both kinds of timestamp are its TIMESTAMP, an instant being in UTC.
  [[nodiscard]] std::string Sql() const;

  bool operator==(const Type&) const = default;

  Kind kind;
  int precision = 0;
  int scale = 0;
  std::vector<Type> parts;         ///< An array's item, a map's key and value, or a struct's fields.
  std::vector<std::string> names;  ///< Of a struct's fields.
};

/// As Spark's typeof() spells it. Lets fmt print a Type.
std::string format_as(const Type& type);

/// The type that CASE, UNION and the like give to values of two types, if there is one.
std::optional<Type> Wider(const Type& a, const Type& b);

/// The type that Spark reads a column as.
Result<Type> TypeOf(const Column& column);

/// A column of the result, and the type in DuckDB that duckdb::AppendChunk takes for it.
struct Stored {
  Column column;
  std::string sql_type;
};

Result<Stored> Store(const std::string& name, const Type& type);

}  // namespace levada::transforms::spark
