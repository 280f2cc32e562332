#include "base/numeral.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "base/digits.h"
#include "base/number_text.h"
#include "base/strings.h"

namespace levada {
namespace {

template <typename Float>
std::string Shortest(Float number) {
  std::array<char, kMaxNumberText + 16> room{};
  return {room.data(), WriteShortest(room.data(), number)};
}

}  // namespace

std::optional<Numeral> Numeral::Parse(std::string_view text) {
  Numeral numeral{.is_negative = text.starts_with('-')};
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (const std::size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    std::string_view exponent = text.substr(mark + 1);
    if (exponent.starts_with('+')) exponent.remove_prefix(1);
    const auto power = ParseNumber<std::int16_t>(exponent);
    if (!power) return std::nullopt;
    numeral.point = *power;
    text = text.substr(0, mark);
  }
  const std::string_view whole = text.substr(0, text.find('.'));
  numeral.digits.append(whole).append(text.substr(std::min(text.size(), whole.size() + 1)));
  if (numeral.digits.empty() || !std::ranges::all_of(numeral.digits, IsDigit)) return std::nullopt;

  const std::size_t first = numeral.digits.find_first_not_of('0');
  if (first == std::string::npos) return Numeral();
  numeral.point += static_cast<int>(whole.size()) - static_cast<int>(first);
  numeral.digits.erase(numeral.digits.find_last_not_of('0') + 1).erase(0, first);
  return numeral;
}

std::string Numeral::Plain() const {
  std::string text = is_negative ? "-" : "";
  if (digits.empty()) return "0";
  if (point <= 0) return text.append("0.").append(-point, '0').append(digits);
  if (fraction_digits() == 0) return text.append(digits).append(point - digits.size(), '0');
  return text.append(digits, 0, point).append(".").append(digits, point);
}

std::optional<double> ExactDouble(std::string_view text) {
  const std::optional<double> number = ParseNumber<double>(text);
  if (!number || !std::isfinite(*number)) return std::nullopt;
  return Numeral::Parse(Shortest(*number)) == Numeral::Parse(text) ? number : std::nullopt;
}

std::optional<float> ExactFloat(std::string_view text) {
  const std::optional<float> number = ParseNumber<float>(text);
  if (!number || !std::isfinite(*number)) return std::nullopt;
  const bool is_exact =
      ExactDouble(text) == double{*number} || Numeral::Parse(Shortest(*number)) == Numeral::Parse(text);
  return is_exact ? number : std::nullopt;
}

std::string ShortestText(double number) { return Shortest(number); }

bool HasOnlyMachineNumbers(std::string_view document) {
  constexpr std::size_t kSafeDigits = 15;
  for (std::size_t at = 0; at < document.size(); ++at) {
    if (document[at] == '"') {
      for (++at; at < document.size() && document[at] != '"'; ++at) at += document[at] == '\\' ? 1 : 0;
    } else if (document[at] == '-' || IsDigit(document[at])) {
      const std::string_view number =
          document.substr(at, document.find_first_not_of("0123456789+-.eE", at) - at);
      at += number.size() - 1;
      if (number.size() <= kSafeDigits && number.find_first_of("eE") == std::string_view::npos) continue;
      if (!ParseNumber<std::int64_t>(number) && !ParseNumber<std::uint64_t>(number) && !ExactDouble(number))
        return false;
    }
  }
  return true;
}

}  // namespace levada
