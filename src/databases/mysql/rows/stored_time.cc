#include "databases/mysql/rows/stored_time.h"

#include <algorithm>

namespace levada::mysql {
namespace {

using time_parts::Take;

/// MariaDB's old formats count in units of the last digit shown.
std::uint32_t TakeMicros(std::uint64_t& number, unsigned scale) {
  return static_cast<std::uint32_t>(Take(number, kPowersOfTen[scale]) * kPowersOfTen[kMaxTimeScale - scale]);
}

}  // namespace

TimeFields ReadOldDateTime(const char* bytes, unsigned scale) {
  // MySQL's is the decimal number YYYYMMDDhhmmss.
  const bool decimal = scale == 0;
  std::uint64_t number = decimal ? Load<std::uint64_t>(bytes) : BigEndian(bytes, kOldDateTimeBytes[scale]);
  TimeFields time{.micros = TakeMicros(number, scale)};
  time.second = Take(number, decimal ? 100 : 60);
  time.minute = Take(number, decimal ? 100 : 60);
  time.hour = Take(number, decimal ? 100 : 24);
  time.day = Take(number, decimal ? 100 : 32);
  time.month = Take(number, decimal ? 100 : 13);
  time.year = static_cast<std::uint32_t>(std::min<std::uint64_t>(number, UINT32_MAX));
  return time;
}

TimeFields ReadOldTime(const char* bytes, unsigned scale) {
  // MySQL's is the signed decimal number hhmmss. MariaDB's counts up from -839:00:00.
  const bool decimal = scale == 0;
  const std::uint64_t zero = std::uint64_t{839} * 3600 * kPowersOfTen[scale];
  const std::int64_t value = decimal
                                 ? SignedLittleEndian(bytes, 3)
                                 : static_cast<std::int64_t>(BigEndian(bytes, kOldTimeBytes[scale]) - zero);
  std::uint64_t number = time_parts::Magnitude(value);
  TimeFields time{.micros = TakeMicros(number, scale), .negative = value < 0};
  time.second = Take(number, decimal ? 100 : 60);
  time.minute = Take(number, decimal ? 100 : 60);
  time.hour = static_cast<std::uint32_t>(number);
  return time;
}

std::optional<std::int64_t> ReadOldTimestamp(const char* bytes, unsigned scale) {
  if (scale == 0) return Timestamp(LittleEndian(bytes, 4), 0);
  return Timestamp(BigEndian(bytes, 4),
                   BigEndian(bytes + 4, FractionBytes(scale)) * kPowersOfTen[kMaxTimeScale - scale]);
}

}  // namespace levada::mysql
