#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/change_batch.h"

/// What the peers' formats tell of columns and statements, worked out from the model.
namespace levada {

/// The constants of java.sql.Types.
enum class JdbcType : std::int16_t {
  kBit = -7,
  kTinyInt = -6,
  kBigInt = -5,
  kVarBinary = -3,
  kBinary = -2,
  kChar = 1,
  kDecimal = 3,
  kInteger = 4,
  kSmallInt = 5,
  kFloat = 6,
  kReal = 7,
  kDouble = 8,
  kVarChar = 12,
  kDate = 91,
  kTime = 92,
  kTimestamp = 93,
  kOther = 1111,
  kBlob = 2004,
  kClob = 2005,
  kTimestampWithZone = 2014,
};

/// The type as JDBC's own names suggest; an unsigned integer has that of the signed one. Each peer departs
/// from it in its own way.
JdbcType JdbcTypeOf(const Column& column);

/// The source's name for the type, without arguments or attributes: "int" of "int(5) unsigned".
std::string_view TypeName(const Column& column);

/// The number in the brackets of a CHAR, VARCHAR, BINARY or VARBINARY.
std::optional<int> DeclaredLength(const Column& column);

constexpr bool IsUnsigned(ValueType type) { return type >= ValueType::kUInt8 && type <= ValueType::kUInt64; }

enum class DdlKind : std::uint8_t { kCreate, kAlter, kRename, kDrop, kCreateIndex, kDropIndex };

DdlKind KindOf(const SchemaChange& change);

}  // namespace levada
