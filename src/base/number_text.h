#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

/// Numbers as text. Each function writes at `at` and returns the end, and may spoil 16 bytes after that.
namespace levada {

/// The longest text of any function here, but for WriteFixed.
inline constexpr std::size_t kMaxNumberText = 80;

/// The longest text of WriteFixed, not counting the digits after the point.
inline constexpr std::size_t kMaxFixedText = 311;

inline constexpr auto kPowersOfTen = [] {
  std::array<std::uint64_t, 20> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// A 256-bit integer in two's complement, laid out as Arrow's decimal256.
struct WideInteger {
  void MultiplyAdd(std::uint64_t factor, std::uint64_t addend);
  void Negate();

  std::array<std::uint64_t, 4> words{};  ///< The least significant first.
};

namespace digits {

inline constexpr std::uint64_t kZeros = 0x3030303030303030;

/// The eight digits of `value`, which is below 10^8, one a byte in reading order. Splits every lane at once:
/// into fours, pairs, then digits.
inline std::uint64_t Spread(std::uint32_t value) {
  const std::uint64_t fours = (value / 10000) | (std::uint64_t{value % 10000} << 32);
  const std::uint64_t hundreds = ((fours * 10486) >> 20) & 0x0000007F0000007F;
  const std::uint64_t pairs = hundreds | ((fours - (hundreds * 100)) << 16);
  const std::uint64_t tens = ((pairs * 103) >> 10) & 0x000F000F000F000F;
  return tens | ((pairs - (tens * 10)) << 8);
}

/// Writes the last `count` of eight spread digits; at least one.
inline char* WriteLast(char* at, std::uint64_t spread, int count) {
  const std::uint64_t text = (spread | kZeros) >> (64 - (8 * count));
  std::memcpy(at, &text, sizeof text);
  return at + count;
}

char* WriteLong(char* at, std::uint64_t value);
char* WriteLongPadded(char* at, std::uint64_t value, int count);

}  // namespace digits

inline char* WriteUnsigned(char* at, std::uint64_t value) {
  if (value >= kPowersOfTen[8]) return digits::WriteLong(at, value);
  const std::uint64_t spread = digits::Spread(static_cast<std::uint32_t>(value));
  const int leading_zeros = std::countr_zero(spread | (std::uint64_t{1} << 56)) / 8;
  return digits::WriteLast(at, spread, 8 - leading_zeros);
}

/// Writes a minus if `value` is negative, and returns its magnitude.
inline std::uint64_t TakeSign(char*& at, std::int64_t value) {
  *at = '-';
  at += value < 0 ? 1 : 0;
  return value < 0 ? 0 - static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
}

inline char* WriteSigned(char* at, std::int64_t value) {
  const std::uint64_t magnitude = TakeSign(at, value);
  return WriteUnsigned(at, magnitude);
}

/// Exactly `count` digits, from 1 to 19, which must be enough.
inline char* WritePadded(char* at, std::uint64_t value, int count) {
  if (count > 8) return digits::WriteLongPadded(at, value, count);
  return digits::WriteLast(at, digits::Spread(static_cast<std::uint32_t>(value)), count);
}

/// `unscaled` with `scale` digits, at most 18, after the point.
inline char* WriteDecimal(char* at, std::int64_t unscaled, int scale) {
  const std::uint64_t magnitude = TakeSign(at, unscaled);
  if (scale == 0) return WriteUnsigned(at, magnitude);
  const std::uint64_t unit = kPowersOfTen[static_cast<std::size_t>(scale)];
  at = WriteUnsigned(at, magnitude / unit);
  *at++ = '.';
  return WritePadded(at, magnitude % unit, scale);
}

/// `unscaled` with `scale` digits, at most 76, after the point.
char* WriteDecimal(char* at, WideInteger unscaled, int scale);

/// The fewest digits that read back as `value`, which is finite, laid out as MySQL does: 0.001,
/// 1e15, 1.5e-20.
char* WriteShortest(char* at, double value);
char* WriteShortest(char* at, float value);

/// `value`, which is finite, with `scale` digits after the point. As in MySQL, digits beyond those that
/// WriteShortest gives are zeros.
char* WriteFixed(char* at, double value, int scale);

}  // namespace levada
