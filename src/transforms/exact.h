#pragma once

#include <cstdint>
#include <string_view>

#include "model/column_view.h"

/// Reading columns as expressions see them.
namespace levada::transforms {

/// Holds any integer, any decimal of up to 38 digits without its point, and any date or time.
using Exact = __int128;

constexpr Exact PowerOfTen(int exponent) { return exponent == 0 ? 1 : 10 * PowerOfTen(exponent - 1); }

/// Calls `use.template operator()<T>()` with the integer type that stores `column`, which has one.
template <typename Use>
void WithStorage(const Column& column, const Use& use) {
  using enum ValueType;
  const bool is_unsigned = column.type == kUInt8 || column.type == kUInt16 || column.type == kUInt32 ||
                           column.type == kUInt64 || column.type == kBit;
  const auto choose = [&]<typename Signed>() {
    is_unsigned ? use.template operator()<std::make_unsigned_t<Signed>>() : use.template operator()<Signed>();
  };
  switch (FixedWidth(column)) {
    case 1:
      return choose.template operator()<std::int8_t>();
    case 2:
      return choose.template operator()<std::int16_t>();
    case 4:
      return choose.template operator()<std::int32_t>();
    case 8:
      return choose.template operator()<std::int64_t>();
    default:
      return use.template operator()<Exact>();
  }
}

/// The text or bytes of an image that has a value, which for an ENUM is its label.
inline std::string_view TextAt(const Column& column, const ColumnView& view, std::size_t image) {
  if (column.type != ValueType::kEnum) return view.BytesAt(image);
  const auto ordinal = view.ValueAt<std::uint16_t>(image);
  return ordinal == 0 ? std::string_view("") : column.labels[ordinal - 1];
}

}  // namespace levada::transforms
