#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/number_text.h"
#include "model/rows_builder.h"

namespace levada {

/// Hands the digits of [-]D[.D] to `add`, and says whether the number fits `column` and has just its scale.
template <typename Add>
bool ForEachDigit(std::string_view text, const Column& column, const Add& add) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const auto scale = static_cast<std::size_t>(column.scale.value_or(0));
  if (text.size() <= scale || (scale > 0 && text[text.size() - scale - 1] != '.')) return false;
  const std::size_t point = scale > 0 ? text.size() - scale - 1 : text.size();
  int significant = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i == point) continue;
    const auto digit = static_cast<unsigned>(text[i] - '0');
    if (digit > 9) return false;
    significant += significant > 0 || digit > 0 ? 1 : 0;
    add(digit);
  }
  return significant <= column.precision;
}

/// Stores a decimal as a database prints it, or says that it does not fit. `width` is the column's
/// FixedWidth.
inline bool StoreDecimalText(const Column& column, std::size_t width, std::string_view text,
                             ColumnBuilder& out, std::size_t image) {
  const bool negative = text.starts_with('-');
  if (width == 8) {
    std::uint64_t value = 0;
    const bool valid = ForEachDigit(text, column, [&](unsigned digit) { value = (value * 10) + digit; });
    out.Set(image, negative ? 0 - value : value);
    return valid;
  }
  WideInteger value;
  if (!ForEachDigit(text, column, [&](unsigned digit) { value.MultiplyAdd(10, digit); })) return false;
  if (negative) value.Negate();
  out.SetBytes(image, {reinterpret_cast<const char*>(value.words.data()), width});
  return true;
}

}  // namespace levada
