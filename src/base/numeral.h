#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace levada {

/// The exact value of a number that is written in decimal: 0.DIGITS times ten to the power of `point`.
struct Numeral {
  /// Takes a sign, a point and an exponent.
  static std::optional<Numeral> Parse(std::string_view text);

  [[nodiscard]] int whole_digits() const { return point > 0 ? point : 0; }
  [[nodiscard]] int fraction_digits() const {
    return std::ssize(digits) > point ? static_cast<int>(digits.size()) - point : 0;
  }

  /// With no exponent, and no zero that it can do without.
  [[nodiscard]] std::string Plain() const;

  bool operator==(const Numeral&) const = default;

  bool is_negative = false;
  std::string digits;  ///< Neither begins nor ends with a zero.
  int point = 0;
};

/// The double that is, or reads back as, the number in `text`.
std::optional<double> ExactDouble(std::string_view text);

/// The float that is, or reads back as, the number in `text`.
std::optional<float> ExactFloat(std::string_view text);

/// The fewest digits that read back as `number`, which is finite.
std::string ShortestText(double number);

/// Whether every number in a JSON document is a 64-bit integer or an exact double.
bool HasOnlyMachineNumbers(std::string_view document);

}  // namespace levada
