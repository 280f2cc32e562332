#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/number_text.h"
#include "databases/mysql/rows/padded_bytes.h"

namespace levada::mysql {

/// The layout of a stored DECIMAL: big-endian groups of nine digits, counted outward from the point, with a
/// shorter group at each end. The top bit is set if the number is positive; if not, all other bits are
/// inverted.
class PackedDecimal {
 public:
  static constexpr unsigned kMaxPrecision = 76;

  PackedDecimal() = default;

  /// Nothing if no decimal has that precision and scale.
  static std::optional<PackedDecimal> Of(unsigned precision, unsigned scale) {
    if (precision == 0 || precision > kMaxPrecision || scale > precision) return std::nullopt;
    PackedDecimal layout;
    const unsigned whole = precision - scale;
    layout.AddGroup(whole % kGroupDigits);
    for (unsigned i = 0; i < (whole / kGroupDigits) + (scale / kGroupDigits); ++i)
      layout.AddGroup(kGroupDigits);
    layout.AddGroup(scale % kGroupDigits);
    return layout;
  }

  /// The bytes that a value takes.
  [[nodiscard]] std::size_t size() const { return size_; }

  /// The unscaled value in padded `bytes`, if they are valid. For a precision of at most 18.
  [[nodiscard]] std::optional<std::int64_t> Read(const char* bytes) const {
    std::uint64_t value = 0;
    if (!ForEachGroup(bytes,
                      [&](std::uint64_t unit, std::uint64_t group) { value = (value * unit) + group; })) {
      return std::nullopt;
    }
    return static_cast<std::int64_t>(IsNegative(bytes) ? 0 - value : value);
  }

  /// Likewise, for any precision.
  [[nodiscard]] std::optional<WideInteger> ReadWide(const char* bytes) const {
    WideInteger value;
    if (!ForEachGroup(bytes,
                      [&](std::uint64_t unit, std::uint64_t group) { value.MultiplyAdd(unit, group); })) {
      return std::nullopt;
    }
    if (IsNegative(bytes)) value.Negate();
    return value;
  }

 private:
  static constexpr unsigned kGroupDigits = 9;
  static constexpr std::array<std::uint8_t, kGroupDigits + 1> kGroupBytes = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

  static bool IsNegative(const char* bytes) { return !BitAt(bytes, 7); }

  void AddGroup(unsigned digits) {
    if (digits == 0) return;
    groups_[group_count_++] = static_cast<std::uint8_t>(digits);
    size_ += kGroupBytes[digits];
  }

  template <typename Add>
  bool ForEachGroup(const char* bytes, const Add& add) const {
    const std::uint32_t inversion = IsNegative(bytes) ? ~0U : 0;
    std::uint32_t flip = inversion ^ 0x80000000;
    for (std::size_t i = 0; i < group_count_; ++i) {
      const unsigned width = kGroupBytes[groups_[i]];
      const std::uint32_t group =
          (static_cast<std::uint32_t>(BigEndian(bytes, 4)) ^ flip) >> (32 - (8 * width));
      const std::uint64_t unit = kPowersOfTen[groups_[i]];
      if (group >= unit) return false;
      add(unit, group);
      bytes += width;
      flip = inversion;
    }
    return true;
  }

  std::array<std::uint8_t, (kMaxPrecision / kGroupDigits) + 2> groups_{};  ///< The digits in each.
  std::uint8_t group_count_ = 0;
  std::uint8_t size_ = 0;
};

}  // namespace levada::mysql
