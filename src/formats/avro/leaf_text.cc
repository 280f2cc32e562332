#include "formats/avro/leaf_text.h"

#include <simdutf.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

#include "base/digits.h"
#include "base/strings.h"
#include "formats/avro/time_text.h"

namespace levada::avro {
namespace {

using enum ErrorKind;

bool IsTime(const Type& type) { return type.logical >= Logical::kDate && type.logical < Logical::kJson; }

Result<NumberParts> SplitNumber(const Type& type, std::string_view text) {
  if (const std::optional<NumberParts> parts = NumberParts::Of(text)) return *parts;
  return Fail(kBadData, "not a valid {}", Describe(type));
}

/// The number times 10^scale, if that is an integer of at most `precision` digits.
Result<void> Unscale(const Type& type, std::string_view text, int precision, int scale, WideInteger& value) {
  const NumberParts parts = LEVADA_TRY(SplitNumber(type, text));
  const std::int64_t zeros = parts.count == 0 ? 0 : parts.exponent + scale;
  if (zeros < 0) return Fail(kBadData, "more digits after the point than fit {}", Describe(type));
  if (parts.count + zeros > precision) return Fail(kBadData, "too large for {}", Describe(type));

  value = {};
  if (parts.count + zeros < std::ssize(kPowersOfTen)) {
    std::uint64_t small = 0;
    for (const char c : parts.digits)
      small = c == '.' ? small : (small * 10) + static_cast<unsigned>(c - '0');
    value.words[0] = small * kPowersOfTen[static_cast<std::size_t>(zeros)];
  } else {
    for (const char c : parts.digits) {
      if (c != '.') value.MultiplyAdd(10, static_cast<unsigned>(c - '0'));
    }
    for (std::int64_t i = 0; i < zeros; ++i) value.MultiplyAdd(10, 0);
  }
  if (parts.negative) value.Negate();
  return {};
}

Result<void> ParseInteger(const Type& type, std::string_view text, Leaf& leaf) {
  std::optional<std::int64_t> value = ParseNumber<std::int64_t>(text);
  if (!value) [[unlikely]] {  // Perhaps 1.0 or 1e3.
    WideInteger wide;
    LEVADA_TRY(Unscale(type, text, std::numeric_limits<std::int64_t>::digits10 + 1, 0, wide));
    const auto low = static_cast<std::int64_t>(wide.words[0]);
    if (wide.words[1] == static_cast<std::uint64_t>(low >> 63)) value = low;
  }
  if (!value || (type.kind == Kind::kInt && !std::in_range<std::int32_t>(*value))) {
    return Fail(kBadData, "too large for {}", Describe(type));
  }
  if (type.logical != Logical::kNone) return SetTime(type, *value, leaf);
  leaf.integer = *value;
  return {};
}

/// Whether `value` has the digits of `parts`, as its shortest form or, unless `only_shortest`, when printed
/// to as many.
template <typename Float>
bool PrintsBack(Float value, const NumberParts& parts, bool only_shortest) {
  if (parts.count <= std::numeric_limits<Float>::digits10 && (std::isnormal(value) || parts.count == 0)) {
    return true;
  }
  std::array<char, 128> text{};
  const auto matches = [&](auto... precision) {
    const auto [end, error] =
        std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, precision...);
    const auto printed = error == std::errc() ? NumberParts::Of({text.begin(), end}) : std::nullopt;
    const auto only_digits = std::views::filter(IsDigit);
    return printed && std::ranges::equal(printed->digits | only_digits, parts.digits | only_digits);
  };
  return matches() ||
         (!only_shortest && parts.count < std::ssize(text) && matches(static_cast<int>(parts.count) - 1));
}

template <typename Float>
Result<void> ParseReal(const Type& type, std::string_view text, const JsonRules& rules, Leaf& leaf) {
  const std::optional<Float> value = ParseNumber<Float>(text.substr(text.starts_with('+') ? 1 : 0));
  if (!value) {
    LEVADA_TRY(SplitNumber(type, text));
    return Fail(kBadData, "beyond the range of {}", Describe(type));
  }
  leaf.real = *value;
  const bool is_short = text.size() <= std::numeric_limits<Float>::digits10;
  if (is_short || !std::isfinite(*value) || (!rules.exact_fractions && text.contains('.'))) return {};
  // A double holds 9223372036854775808, but is written as 9223372036854776000, which is another integer.
  const bool only_shortest = rules.exact_fractions && text.find_first_of(".eE") == std::string_view::npos;
  if (PrintsBack(*value, LEVADA_TRY(SplitNumber(type, text)), only_shortest)) return {};
  return Fail(kBadData, "more digits than {} holds", Describe(type));
}

Result<void> ParseBytes(std::string_view text, const JsonRules& rules, Leaf& leaf, std::string& scratch) {
  std::string bytes(text.size(), '\0');  // Not `scratch`, which may hold the text.
  const simdutf::result converted =
      rules.latin1_bytes ? simdutf::convert_utf8_to_latin1_with_errors(text.data(), text.size(), bytes.data())
                         : simdutf::base64_to_binary(text.data(), text.size(), bytes.data());
  if (converted.is_err())
    return Fail(kBadData, "bytes must be {}", rules.latin1_bytes ? "Latin-1" : "base64");
  bytes.resize(converted.count);
  leaf.bytes = scratch = std::move(bytes);
  return {};
}

}  // namespace

std::optional<NumberParts> NumberParts::Of(std::string_view text) {
  NumberParts parts{.negative = text.starts_with('-')};
  if (parts.negative || text.starts_with('+')) text.remove_prefix(1);

  constexpr std::size_t kNone = std::string_view::npos;
  std::size_t point = kNone, first = kNone, last = 0, end = 0;
  for (; end < text.size() && (IsDigit(text[end]) || (text[end] == '.' && point == kNone)); ++end) {
    if (text[end] == '.') point = end;
    if (text[end] <= '0') continue;
    first = std::min(first, end);
    last = end;
  }
  if (end == (point == kNone ? 0U : 1U)) return std::nullopt;
  if (end < text.size()) {
    std::string_view power = text.substr(end + 1);
    if (power.size() > 1 && power[0] == '+' && IsDigit(power[1])) power.remove_prefix(1);
    const std::optional<std::int32_t> exponent = ParseNumber<std::int32_t>(power);
    if ((text[end] != 'e' && text[end] != 'E') || !exponent) return std::nullopt;
    parts.exponent = *exponent;
  }
  if (first == kNone) return NumberParts{.negative = parts.negative};

  point = std::min(point, end);
  parts.digits = text.substr(first, last + 1 - first);
  parts.count = std::ssize(parts.digits) - (first < point && point < last ? 1 : 0);
  parts.exponent +=
      static_cast<std::int64_t>(point) - static_cast<std::int64_t>(last) - (last < point ? 1 : 0);
  return parts;
}

Error Unexpected(const Type& type, std::string_view found) {
  return Fail(kBadData, "expected {}, not {}", Describe(type), found);
}

Result<void> ParseWord(const Type& type, std::string_view word, const JsonRules& rules, Leaf& leaf) {
  const bool is_boolean = word == "true" || word == "false";
  if (is_boolean) [[unlikely]] {
    leaf.integer = word == "true" ? 1 : 0;
    return type.kind == Kind::kBoolean ? Result<void>() : Unexpected(type, "a boolean");
  }
  if (type.logical == Logical::kDecimal) return Unscale(type, word, type.precision, type.scale, leaf.decimal);
  switch (type.kind) {
    case Kind::kInt:
    case Kind::kLong:
      return ParseInteger(type, word, leaf);
    case Kind::kFloat:
      return ParseReal<float>(type, word, rules, leaf);
    case Kind::kDouble:
      return ParseReal<double>(type, word, rules, leaf);
    default:
      return Unexpected(type, "a number");
  }
}

Result<void> ParseQuoted(const Type& type, std::string_view text, const JsonRules& rules, Leaf& leaf,
                         std::string& scratch) {
  if (type.logical == Logical::kDecimal && !rules.binary_decimals) return ParseWord(type, text, rules, leaf);
  if (IsTime(type)) {
    const bool is_count = rules.quoted_values && ParseNumber<std::int64_t>(text).has_value();
    return is_count ? ParseInteger(type, text, leaf) : ParseTime(type, text, rules.invalid_dates, leaf);
  }
  switch (type.kind) {
    case Kind::kString:
      leaf.bytes = text;
      return type.logical == Logical::kJson ? CheckText(type, leaf) : Result<void>();
    case Kind::kEnum:
      return SetSymbol(type, text, leaf);
    case Kind::kBytes:
    case Kind::kFixed:
      LEVADA_TRY(ParseBytes(text, rules, leaf, scratch));
      if (type.logical == Logical::kDecimal) return SetDecimal(type, leaf.bytes, leaf);
      if (type.kind == Kind::kBytes || leaf.bytes.size() == type.size) return {};
      return Fail(kBadData, "expected {} bytes, not {}", type.size, leaf.bytes.size());
    case Kind::kBoolean:
      if (!rules.quoted_values) break;
      leaf.integer = text == "1" || EqualsIgnoringCase(text, "true") ? 1 : 0;
      if (leaf.integer == 1 || text == "0" || EqualsIgnoringCase(text, "false")) return {};
      break;
    case Kind::kFloat:
    case Kind::kDouble:
      if (text == "NaN" || text == "Infinity" || text == "-Infinity")
        return ParseWord(type, text, rules, leaf);
      [[fallthrough]];
    case Kind::kInt:
    case Kind::kLong:
      if (rules.quoted_values) return ParseWord(type, text, rules, leaf);
      break;
    default:
      break;
  }
  return Unexpected(type, "a string");
}

}  // namespace levada::avro
