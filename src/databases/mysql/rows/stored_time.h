#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/calendar_text.h"
#include "databases/mysql/rows/padded_bytes.h"

/// The three generations of stored dates and times: MySQL's before 5.6, which have no fractions; MariaDB's
/// before 10.1, which add them under the same type codes; and today's. All input is padded.
namespace levada::mysql {

/// The fields of a date, a time or both, not yet checked.
struct TimeFields {
  /// Microseconds, if the minutes and all below are in range.
  [[nodiscard]] std::optional<std::int64_t> Clock() const {
    if (minute > 59 || second > 59 || micros >= kMicrosPerSecond) return std::nullopt;
    return MicrosOfClock(hour, minute, second) + micros;
  }

  /// Signed microseconds, if it is a TIME.
  [[nodiscard]] std::optional<std::int64_t> Duration() const {
    const std::optional<std::int64_t> clock = Clock();
    return clock && negative ? -*clock : clock;
  }

  /// Whether a DATE or DATETIME can hold it, which is so for more than the calendar has.
  [[nodiscard]] bool IsMoment() const {
    return year <= 9999 && month <= 12 && day <= 31 && hour <= 23 && Clock();
  }

  std::uint32_t year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0, micros = 0;
  bool negative = false;
};

inline constexpr unsigned kMaxTimeScale = 6;

/// Bytes that fractions of a second take.
constexpr std::size_t FractionBytes(unsigned scale) { return (scale + 1) / 2; }

/// Bytes of MariaDB's old formats by scale. With a scale of 0 they are MySQL's.
inline constexpr std::array<std::uint8_t, kMaxTimeScale + 1> kOldTimeBytes = {3, 4, 4, 5, 5, 5, 6};
inline constexpr std::array<std::uint8_t, kMaxTimeScale + 1> kOldDateTimeBytes = {8, 6, 6, 7, 7, 7, 8};

namespace time_parts {

/// Removes the lowest field, which counts up to `base`, from `number`.
inline std::uint32_t Take(std::uint64_t& number, std::uint64_t base) {
  const auto field = static_cast<std::uint32_t>(number % base);
  number /= base;
  return field;
}

inline std::uint64_t Magnitude(std::int64_t value) {
  return value < 0 ? 0 - static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
}

/// Microseconds in one unit of today's fractions, which hold two digits a byte.
inline std::uint64_t FractionUnit(std::size_t bytes) { return kPowersOfTen[kMaxTimeScale - (2 * bytes)]; }

inline std::uint32_t Fraction(const char* bytes, std::size_t count) {
  return count == 0 ? 0 : static_cast<std::uint32_t>(BigEndian(bytes, count) * FractionUnit(count));
}

inline TimeFields DateTime(std::uint64_t whole, std::uint32_t micros) {
  TimeFields time{.micros = micros};
  time.second = Take(whole, 64);
  time.minute = Take(whole, 64);
  time.hour = Take(whole, 32);
  time.day = Take(whole, 32);
  time.month = Take(whole, 13);
  time.year = static_cast<std::uint32_t>(whole);
  return time;
}

/// `value` is signed, with its fraction in the lowest `fraction_bytes`.
inline TimeFields Time(std::int64_t value, std::size_t fraction_bytes) {
  const std::uint64_t magnitude = Magnitude(value);
  std::uint64_t whole = magnitude >> (8 * fraction_bytes);
  const std::uint64_t fraction = magnitude - (whole << (8 * fraction_bytes));
  TimeFields time{.micros = static_cast<std::uint32_t>(fraction * FractionUnit(fraction_bytes)),
                  .negative = value < 0};
  time.second = Take(whole, 64);
  time.minute = Take(whole, 64);
  time.hour = Take(whole, 1024);
  return time;
}

}  // namespace time_parts

inline TimeFields ReadDate(const char* bytes) {
  const auto date = static_cast<std::uint32_t>(LittleEndian(bytes, 3));
  return {.year = date >> 9, .month = (date >> 5) & 15, .day = date & 31};
}

inline TimeFields ReadDateTime(const char* bytes, unsigned scale) {
  return time_parts::DateTime(BigEndian(bytes, 5) ^ (std::uint64_t{1} << 39),
                              time_parts::Fraction(bytes + 5, FractionBytes(scale)));
}

inline TimeFields ReadTime(const char* bytes, unsigned scale) {
  const std::size_t width = 3 + FractionBytes(scale);
  const std::int64_t zero = std::int64_t{1} << ((8 * width) - 1);
  return time_parts::Time(static_cast<std::int64_t>(BigEndian(bytes, width)) - zero, FractionBytes(scale));
}

/// Microseconds since 1970, where 0 stands for 0000-00-00; nothing if the fraction is out of range.
inline std::optional<std::int64_t> Timestamp(std::uint64_t seconds, std::uint64_t micros) {
  if (micros >= kMicrosPerSecond) return std::nullopt;
  return (seconds * kMicrosPerSecond) + micros;
}

inline std::optional<std::int64_t> ReadTimestamp(const char* bytes, unsigned scale) {
  return Timestamp(BigEndian(bytes, 4), time_parts::Fraction(bytes + 4, FractionBytes(scale)));
}

/// The 8-byte forms inside binary JSON.
inline TimeFields ReadJsonDateTime(const char* bytes) {
  return time_parts::DateTime(Load<std::uint64_t>(bytes) >> 24,
                              static_cast<std::uint32_t>(LittleEndian(bytes, 3)));
}
inline TimeFields ReadJsonTime(const char* bytes) { return time_parts::Time(Load<std::int64_t>(bytes), 3); }

TimeFields ReadOldDateTime(const char* bytes, unsigned scale);
TimeFields ReadOldTime(const char* bytes, unsigned scale);
std::optional<std::int64_t> ReadOldTimestamp(const char* bytes, unsigned scale);

}  // namespace levada::mysql
