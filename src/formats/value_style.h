#pragma once

#include <cstdint>

#include "model/table_schema.h"

namespace levada {

/// Whose way of writing values to follow. docs/formats.md has the table.
enum class Dialect : std::uint8_t {
  kSelect,
  kDebezium,
  kFlinkCdc,
  kFlinkSql,
  kCanal,
  kMaxwell,
  kFlinkPipeline
};

enum class Decimals : std::uint8_t { kNumber, kString, kPrecise, kDouble, kStripped };

struct ValueStyle {
  Dialect dialect = Dialect::kSelect;
  Decimals decimals = Decimals::kNumber;
  bool precise_unsigned = false;  ///< BIGINT UNSIGNED is written as Decimals::kPrecise would write it.
  bool omit_nulls = false;        ///< An image leaves out the columns that would be null.
  bool booleans = false;          ///< The 0 and 1 of a TINYINT(1) are false and true.
};

/// One way to write a stored value in JSON.
enum class Form : std::uint8_t {
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kTime,
  kDateTime,
  kLocalTimestamp,
  kLabel,
  kString,
  kDocument,
  kBase64,
  kVector,
  // The rest are the peers' own.
  kJavaFloat,
  kJavaDouble,
  kDocumentAsString,
  kDecimalAsDouble,
  kDecimalBytes,   ///< Base64 of the unscaled value in big-endian two's complement.
  kUnsignedBytes,  ///< The same, of an unsigned integer.
  kStrippedDecimal,
  kStrippedUnsigned,
  kBoolean,
  kTinyBoolean,  ///< Values but 0 and 1 stay numbers.
  kBitBytes,     ///< Base64, little-endian.
  kFourDigitYear,
  kEpochMillis,
  kIsoTimestamp,         ///< 2024-02-29T01:02:03.120Z
  kTrimmedIsoTimestamp,  ///< 2024-02-29T01:02:03.12Z
  kUtcTimestamp,         ///< 2024-02-29 01:02:03.120Z
  kTrimmedUtcTimestamp,  ///< 2024-02-29 01:02:03.12Z
  kTrimmedDateTime,      ///< 2024-02-29 01:02:03.12
  kSetMask,
  kSetArray,
  kLatin1,      ///< A character for each byte.
  kJavaBuffer,  ///< The properties of a java.nio.ByteBuffer.
  kGeometry,
  kPoint,
  // Other forms between quotes, which only a ValueWriter chooses. The first are in the order of their own.
  kQuotedInt8,
  kQuotedInt16,
  kQuotedInt32,
  kQuotedInt64,
  kQuotedUInt8,
  kQuotedUInt16,
  kQuotedUInt32,
  kQuotedUInt64,
  kQuotedDecimal,
  kQuotedRare,
};

/// How a style writes one column.
struct Notation {
  Form form = Form::kString;
  bool quoted = false;  ///< A number that is written as a string.
};

Notation NotationOf(const Column& column, const ValueStyle& style);

/// Whether dates that the calendar lacks, such as 0000-00-00, can be written as they are.
constexpr bool SaysInvalidDates(Dialect dialect) {
  return dialect == Dialect::kSelect || dialect == Dialect::kCanal || dialect == Dialect::kMaxwell;
}

}  // namespace levada
