#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/number_text.h"

/// Dates and times as SQL prints them. Each function writes at `at` and returns the end, and may spoil 16
/// bytes after that. `scale` is the number of digits, up to 6, after the seconds.
namespace levada {

inline constexpr std::size_t kMaxCalendarText = 32;

inline constexpr std::int64_t kMicrosPerSecond = 1'000'000;
inline constexpr std::int64_t kMicrosPerDay = 86'400 * kMicrosPerSecond;

constexpr std::int64_t MicrosOfClock(std::int64_t hours, std::int64_t minutes, std::int64_t seconds) {
  return ((hours * 3600) + (minutes * 60) + seconds) * kMicrosPerSecond;
}

namespace digits {

/// Writes three numbers below 100 over the zeros of `pattern`, which is "00:00:00" or the like.
inline char* WriteThreePairs(char* at, std::uint64_t a, std::uint64_t b, std::uint64_t c,
                             const char* pattern) {
  const std::uint64_t pairs = a | (b << 24) | (c << 48);
  const std::uint64_t tens = ((pairs * 103) >> 10) & 0x000F00000F00000F;
  std::uint64_t text = 0;
  std::memcpy(&text, pattern, sizeof text);
  text += tens | ((pairs - (tens * 10)) << 8);
  std::memcpy(at, &text, sizeof text);
  return at + sizeof text;
}

}  // namespace digits

/// YYYY-MM-DD, whether or not the calendar has that day.
inline char* WriteDate(char* at, int year, unsigned month, unsigned day) {
  const auto years = static_cast<unsigned>(TakeSign(at, year));
  if (years > 9999) [[unlikely]]
    at = WriteUnsigned(at, years / 10000);
  const unsigned century = years / 100 % 100;
  *at++ = static_cast<char>('0' + (century / 10));
  *at++ = static_cast<char>('0' + (century % 10));
  return digits::WriteThreePairs(at, years % 100, month, day, "00-00-00");
}

/// The date so many days after 1970-01-01.
inline char* WriteDate(char* at, std::int32_t days) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  return WriteDate(at, static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                   static_cast<unsigned>(date.day()));
}

/// hh:mm:ss[.ffffff], with more digits of hours if need be.
inline char* WriteClock(char* at, std::uint64_t micros, int scale) {
  const std::uint64_t seconds = micros / kMicrosPerSecond;
  std::uint64_t hours = seconds / 3600;
  const auto second_of_hour = static_cast<std::uint32_t>(seconds % 3600);
  if (hours > 99) [[unlikely]] {
    at = WriteUnsigned(at, hours / 100);
    hours %= 100;
  }
  at = digits::WriteThreePairs(at, hours, second_of_hour / 60, second_of_hour % 60, "00:00:00");
  if (scale == 0) return at;
  *at++ = '.';
  WritePadded(at, micros % kMicrosPerSecond, 6);
  return at + scale;
}

/// [-]hh:mm:ss[.ffffff]
inline char* WriteDuration(char* at, std::int64_t micros, int scale) {
  const std::uint64_t magnitude = TakeSign(at, micros);
  return WriteClock(at, magnitude, scale);
}

/// YYYY-MM-DD hh:mm:ss[.ffffff], so many microseconds after the start of 1970.
inline char* WriteDateTime(char* at, std::int64_t micros, int scale) {
  const std::int64_t remainder = micros % kMicrosPerDay;
  at = WriteDate(at, static_cast<std::int32_t>((micros / kMicrosPerDay) - (remainder < 0 ? 1 : 0)));
  *at++ = ' ';
  return WriteClock(at, static_cast<std::uint64_t>(remainder < 0 ? remainder + kMicrosPerDay : remainder),
                    scale);
}

}  // namespace levada
