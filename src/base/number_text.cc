#include "base/number_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>

namespace levada {
namespace {

/// The magnitude of a number as 0.DIGITS times ten to the power `point`.
struct ShortestDigits {
  template <typename Float>
  explicit ShortestDigits(Float magnitude) {
    // Gives D[.DDD]e±XX. Moving the first digit onto the point makes the digits contiguous.
    const char* end =
        std::to_chars(buffer.begin(), buffer.end(), magnitude, std::chars_format::scientific).ptr;
    const char* mark = end[-4] == 'e' ? end - 4 : end - 5;
    std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, point);
    ++point;
    count = std::max(static_cast<int>(mark - buffer.data()) - 1, 1);
    buffer[1] = buffer[0];
  }

  [[nodiscard]] std::string_view digits() const { return {&buffer[1], static_cast<std::size_t>(count)}; }

  std::array<char, 32> buffer{};
  int count = 0;
  int point = 0;
};

char* Write(char* at, std::string_view text) { return std::ranges::copy(text, at).out; }

char* WriteZeros(char* at, int count) { return std::fill_n(at, count, '0'); }

/// Writes 0.`digits` times ten to the power `point` with no exponent.
char* WritePlain(char* at, std::string_view digits, int point) {
  if (point <= 0) return Write(WriteZeros(Write(at, "0."), -point), digits);
  const auto whole = static_cast<std::size_t>(point);
  if (whole >= digits.size()) return WriteZeros(Write(at, digits), static_cast<int>(whole - digits.size()));
  at = Write(at, digits.substr(0, whole));
  *at++ = '.';
  return Write(at, digits.substr(whole));
}

char* WriteLikeMySql(char* at, const ShortestDigits& number) {
  constexpr int kMostPlainPlaces = 15;
  if (number.point > -kMostPlainPlaces && (number.point <= kMostPlainPlaces || number.count > number.point)) {
    return WritePlain(at, number.digits(), number.point);
  }
  at = WritePlain(at, number.digits(), 1);
  *at++ = 'e';
  return WriteSigned(at, number.point - 1);
}

template <typename Float>
Float TakeFloatSign(char*& at, Float value) {
  *at = '-';
  at += std::signbit(value) ? 1 : 0;
  return std::abs(value);
}

/// Divides an unsigned `number` and returns the remainder.
std::uint64_t Divide(WideInteger& number, std::uint64_t divisor) {
  std::uint64_t remainder = 0;
  for (std::size_t i = number.words.size(); i-- > 0;) {
    if (remainder == 0 && number.words[i] == 0) continue;
    const __uint128_t part = (__uint128_t{remainder} << 64) | number.words[i];
    number.words[i] = static_cast<std::uint64_t>(part / divisor);
    remainder = static_cast<std::uint64_t>(part) - (number.words[i] * divisor);
  }
  return remainder;
}

/// Writes an unsigned `number`.
char* WriteWide(char* at, WideInteger number) {
  if ((number.words[1] | number.words[2] | number.words[3]) == 0) return WriteUnsigned(at, number.words[0]);
  const std::uint64_t low = Divide(number, kPowersOfTen[19]);
  return WritePadded(WriteWide(at, number), low, 19);
}

}  // namespace

void WideInteger::MultiplyAdd(std::uint64_t factor, std::uint64_t addend) {
  for (std::uint64_t& word : words) {
    const __uint128_t product = (__uint128_t{word} * factor) + addend;
    word = static_cast<std::uint64_t>(product);
    addend = static_cast<std::uint64_t>(product >> 64);
  }
}

void WideInteger::Negate() {
  for (std::uint64_t& word : words) word = ~word;
  MultiplyAdd(1, 1);
}

char* digits::WriteLong(char* at, std::uint64_t value) {
  return WritePadded(WriteUnsigned(at, value / kPowersOfTen[8]), value % kPowersOfTen[8], 8);
}

char* digits::WriteLongPadded(char* at, std::uint64_t value, int count) {
  return WritePadded(WritePadded(at, value / kPowersOfTen[8], count - 8), value % kPowersOfTen[8], 8);
}

char* WriteDecimal(char* at, WideInteger unscaled, int scale) {
  if ((unscaled.words.back() >> 63) != 0) {
    *at++ = '-';
    unscaled.Negate();
  }
  std::array<char, kMaxNumberText + 16> buffer{};
  const std::string_view digits(buffer.data(), WriteWide(buffer.data(), unscaled));
  return WritePlain(at, digits, static_cast<int>(digits.size()) - scale);
}

char* WriteShortest(char* at, double value) {
  const double magnitude = TakeFloatSign(at, value);

  // Most stored doubles were typed as short decimals. No two decimals of up to 15 digits share a double, so
  // one that reads back is the shortest.
  constexpr std::int64_t kMillion = 1'000'000;
  if (magnitude < 1e9) {
    const auto millionths = static_cast<std::int64_t>(std::rint(magnitude * kMillion));
    if (static_cast<double>(millionths) / kMillion == magnitude) {
      at = WriteUnsigned(at, static_cast<std::uint64_t>(millionths / kMillion));
      const std::uint64_t fraction = digits::Spread(static_cast<std::uint32_t>(millionths % kMillion));
      if (fraction == 0) return at;
      *at++ = '.';
      return digits::WriteLast(at, fraction, 6) - (std::countl_zero(fraction) / 8);
    }
  }
  return WriteLikeMySql(at, ShortestDigits(magnitude));
}

char* WriteShortest(char* at, float value) {
  const float magnitude = TakeFloatSign(at, value);
  return WriteLikeMySql(at, ShortestDigits(magnitude));
}

char* WriteFixed(char* at, double value, int scale) {
  const double magnitude = TakeFloatSign(at, value);
  const ShortestDigits number(magnitude);
  const int places = std::max(number.count - number.point, 0);
  if (places > scale) {
    return std::to_chars(at, at + kMaxFixedText + scale, magnitude, std::chars_format::fixed, scale).ptr;
  }
  at = WritePlain(at, number.digits(), number.point);
  if (places == 0 && scale > 0) *at++ = '.';
  return WriteZeros(at, scale - places);
}

}  // namespace levada
