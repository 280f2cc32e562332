#include <arrow/util/decimal.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "base/strings.h"
#include "formats/avro/leaf_text.h"
#include "formats/peer_text.h"
#include "transforms/spark/native.h"

namespace levada::transforms::spark {
namespace {

using std::int64_t;
using std::string_view;
using std::uint64_t;

/// A finite number's shortest digits, of which the first counts 10^exponent.
struct Digits {
  explicit Digits(double value) {
    std::array<char, 32> buffer{};
    const string_view text(
        buffer.data(),
        std::to_chars(buffer.begin(), buffer.end(), std::abs(value), std::chars_format::scientific).ptr);
    const std::size_t power = text.find('e');
    digits = text.substr(0, power);
    std::erase(digits, '.');
    exponent = *ParseNumber<int>(text.substr(power + (text[power + 1] == '+' ? 2 : 1)));
  }

  std::string digits;
  int exponent = 0;
};

template <typename Real>
std::string RealText(Real value) {
  std::array<char, kMaxNumberText> room{};
  return {room.data(), WriteJavaNumber(room.data(), value)};
}

/// Half up, on the digits that the number is printed with.
double RoundDouble(double value, int64_t scale) {
  if (!std::isfinite(value)) return value;
  // Only near a tie do the digits matter.
  if (scale >= 0 && scale < std::ssize(kPowersOfTen)) {
    const auto unit = static_cast<double>(kPowersOfTen[scale]);
    const double nearest = std::round(value * unit);
    if (std::abs(nearest) < 1e12 && std::abs((value * unit) - nearest) < 0.499) return (nearest / unit) + 0.0;
  }
  const auto [digits, exponent] = Digits(value);
  const int64_t kept = exponent + 1 + scale;
  if (kept >= std::ssize(digits)) return value + 0.0;
  if (kept < 0) return 0;
  const int64_t whole =
      ParseNumber<int64_t>(digits.substr(0, kept)).value_or(0) + (digits[kept] >= '5' ? 1 : 0);
  return std::strtod(fmt::format("{}e{}", value < 0 ? -whole : whole, -scale).c_str(), nullptr);
}

// Integers wrap round, as Java's do.
int64_t Wrap(int64_t value, int64_t bits) { return (value << (64 - bits)) >> (64 - bits); }
int64_t Sum(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) + b); }
int64_t Difference(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) - b); }
int64_t Product(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) * b); }

/// Java's cast, which goes to a byte or a short by way of an int.
int64_t TruncateDouble(double value, int64_t bits) {
  const int64_t most = bits == 64 ? INT64_MAX : INT32_MAX;
  if (std::isnan(value)) return 0;
  if (value >= static_cast<double>(most)) return Wrap(most, bits);
  return Wrap(value <= static_cast<double>(-most - 1) ? -most - 1 : static_cast<int64_t>(value), bits);
}

std::optional<int64_t> ToInteger(string_view text, int64_t bits, bool drops_fraction) {
  text = TrimControls(text);
  const bool is_signed = text.starts_with('-') || text.starts_with('+');
  const string_view body = text.substr(is_signed ? 1 : 0);
  const std::size_t point = drops_fraction ? std::min(body.find('.'), body.size()) : body.size();
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (i != point && (body[i] < '0' || body[i] > '9')) return std::nullopt;
  }
  if (point == 0) return body.empty() ? std::nullopt : std::optional<int64_t>(0);
  const auto value =
      ParseNumber<int64_t>(text.starts_with('-') ? text.substr(0, point + 1) : body.substr(0, point));
  return value && Wrap(*value, bits) == *value ? value : std::nullopt;
}

/// A number in decimal, with no exponent, which DuckDB's cast can misread. Nothing if no decimal holds it.
std::optional<std::string> Numeral(string_view text) {
  constexpr int64_t kFarthest = duckdb::kMostDigits + 1;
  const std::optional<avro::NumberParts> parts = avro::NumberParts::Of(TrimControls(text));
  if (!parts) return std::nullopt;
  const int64_t whole = parts->count + parts->exponent;
  if (whole > kFarthest) return std::nullopt;
  if (parts->count == 0 || whole < -kFarthest) return "0";
  std::string digits(parts->digits);
  std::erase(digits, '.');
  digits.insert(0, std::max<int64_t>(1 - whole, 0), '0').append(std::max<int64_t>(parts->exponent, 0), '0');
  if (parts->exponent < 0) digits.insert(digits.size() + parts->exponent, ".");
  return (parts->negative ? "-" : "") + digits;
}

template <typename Real>
std::optional<Real> ToReal(string_view text) {
  text = TrimControls(text);
  const string_view body = text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  const bool is_special = EqualsIgnoringCase(body, "inf") || EqualsIgnoringCase(body, "infinity") ||
                          EqualsIgnoringCase(text, "nan") || body == "NaN";
  if (!is_special && !text.empty() && string_view("dDfF").contains(text.back())) text.remove_suffix(1);
  if (!is_special && !avro::NumberParts::Of(text)) return std::nullopt;
  const std::string ended(text);
  if constexpr (std::is_same_v<Real, float>) {
    return std::strtof(ended.c_str(), nullptr);
  } else {
    return std::strtod(ended.c_str(), nullptr);
  }
}

struct Decimal {
  /// `text` is DuckDB's.
  explicit Decimal(string_view text) {
    LEVADA_CHECK(arrow::Decimal256::FromString(text, &unscaled, &digits, &scale).ok());
  }

  arrow::Decimal256 unscaled;
  int digits = 0;
  int scale = 0;
};

/// As Java's BigDecimal prints it, with an exponent if it is tiny.
std::string DecimalText(string_view text) {
  const Decimal value(text);
  return value.unscaled.ToString(value.scale);
}

/// Exact arithmetic for results that pass DuckDB's 38 digits on their way, rounded half up to `scale`.
std::optional<std::string> CalculateDecimal(string_view operation, string_view left, string_view right,
                                            int64_t scale) {
  constexpr int kWidest = 76;
  const Decimal a(left);
  const Decimal b(right);
  const int wanted = static_cast<int>(scale);
  arrow::Decimal256 result;
  int exact = std::max(a.scale, b.scale);
  if (b.unscaled == 0 && (operation == "/" || operation == "%")) return std::nullopt;
  if (operation == "/") {
    const int shift = wanted - a.scale + b.scale;
    if (a.unscaled == 0) return "0";
    if (std::ssize(arrow::Decimal256(arrow::Decimal256::Abs(a.unscaled)).ToIntegerString()) + shift > kWidest)
      return std::nullopt;
    const arrow::Decimal256 divisor = b.unscaled.IncreaseScaleBy(std::max(-shift, 0));
    const auto [whole, rest] =
        *arrow::Decimal256(a.unscaled.IncreaseScaleBy(std::max(shift, 0))).Divide(divisor);
    result = whole;
    if (arrow::Decimal256::Abs(rest) * 2 >= arrow::Decimal256::Abs(divisor))
      result += a.unscaled.Sign() * divisor.Sign();
    exact = wanted;
  } else if (operation == "*") {
    result = a.unscaled * b.unscaled;
    exact = a.scale + b.scale;
  } else {
    const arrow::Decimal256 x = a.unscaled.IncreaseScaleBy(exact - a.scale);
    const arrow::Decimal256 y = b.unscaled.IncreaseScaleBy(exact - b.scale);
    result = operation == "%" ? x.Divide(y)->second
                              : arrow::Decimal256(x + (operation == "+" ? y : arrow::Decimal256(-y)));
  }
  if (exact > wanted) result = result.ReduceScaleBy(exact - wanted, true);
  return Numeral(fmt::format("{}e-{}", result.ToIntegerString(), std::min(exact, wanted)));
}

}  // namespace

std::string JavaText(double value) { return RealText(value); }

void native::RegisterNumbers(duckdb::Connection* connection) {
  Add<RealText<double>>(connection, "double_text");
  Add<RealText<float>>(connection, "float_text");
  Add<DecimalText>(connection, "decimal_text");
  Add<RoundDouble>(connection, "round");
  Add<Wrap>(connection, "wrap");
  Add<Sum>(connection, "add");
  Add<Difference>(connection, "subtract");
  Add<Product>(connection, "multiply");
  Add<TruncateDouble>(connection, "truncate");
  Add<ToInteger>(connection, "to_integer");
  Add<Numeral>(connection, "numeral");
  Add<ToReal<double>>(connection, "to_double");
  Add<ToReal<float>>(connection, "to_float");
  Add<CalculateDecimal>(connection, "calculate");
}

}  // namespace levada::transforms::spark
