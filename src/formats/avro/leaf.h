#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/byte_buffer.h"
#include "base/byte_reader.h"
#include "base/number_text.h"
#include "base/result.h"
#include "formats/avro/schema.h"
#include "model/rows_builder.h"

/// Values that have no parts, on their way between Avro, JSON and columns. Errors are kBadData, and never
/// quote the value.
namespace levada::avro {

inline constexpr int kDigitsOfInt128 = 38;

/// What becomes of a field that the data has and the schema lacks.
enum class ExtraFields : std::uint8_t { kRefuse, kDrop };

/// Its type says which member holds it.
struct Leaf {
  std::int64_t integer = 0;  ///< Also a boolean, days, an enum's index, and any time, in microseconds.
  double real = 0;
  std::string_view bytes;  ///< Also a string, and an enum's symbol.
  WideInteger decimal;     ///< Unscaled.
  Note invalid_date;       ///< In place of a date or time, if JsonRules allow it.
};

Result<void> ReadLeaf(const Type& type, ByteReader& in, Leaf& leaf);
void WriteLeaf(const Type& type, const Leaf& leaf, ByteBuffer& out);

/// Appends it as a document spells it.
void PrintLeaf(const Type& type, const Leaf& leaf, ByteBuffer& out);

/// `column` is the ColumnOf the type.
void StoreLeaf(const Type& type, const Leaf& leaf, ColumnBuilder& column, std::size_t image);

/// Sets a date or time from a count of its type's own unit.
Result<void> SetTime(const Type& type, std::int64_t count, Leaf& leaf);

/// Sets a decimal from its unscaled value in big-endian two's complement.
Result<void> SetDecimal(const Type& type, std::string_view bytes, Leaf& leaf);

/// Checks that `leaf.decimal` has no more digits than its type.
Result<void> CheckDecimal(const Type& type, const Leaf& leaf);

/// Sets an enum from its symbol.
Result<void> SetSymbol(const Type& type, std::string_view symbol, Leaf& leaf);

/// Checks that `leaf.bytes` is what a string, or one that holds JSON, must be.
Result<void> CheckText(const Type& type, const Leaf& leaf);

/// Sets `image` of a column of documents by `append(out)`. A failure leaves the column as it was.
template <typename Append>
Result<void> StoreDocument(ColumnBuilder& column, std::size_t image, const Append& append) {
  const std::size_t start = column.bytes().size();
  Result<void> appended = append(column.bytes());
  if (appended) {
    column.EndValue(image);
  } else {
    column.bytes().Truncate(start);
  }
  return appended;
}

/// From little-endian two's complement of at most 32 bytes.
WideInteger Widen(std::string_view bytes);

/// Microseconds in the unit of a time's type.
std::int64_t UnitOf(const Type& type);

}  // namespace levada::avro
