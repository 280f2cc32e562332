#include "formats/avro/time_text.h"

#include <chrono>

#include "base/calendar_text.h"
#include "base/time_scanner.h"

namespace levada::avro {

Result<void> ParseTime(const Type& type, std::string_view text, bool invalid_dates, Leaf& leaf) {
  using enum Logical;
  const auto invalid = [&] { return Fail(ErrorKind::kBadData, "not a valid {}", Describe(type)); };
  TimeScanner in(text, TimeScanner::HourDigits::kTwo);
  std::int64_t value = 0;
  const int sign = in.Take('-') ? -1 : 1;
  if (type.logical == kTimeMillis || type.logical == kTimeMicros) {
    value = sign * in.Clock(TimeScanner::kAnyHours);
  } else {
    const auto [year, month, day] = in.Date(32'000);
    Note::Moment moment{sign * year, month, day};
    if (type.logical != kDate && (in.Take('T') || in.Take(' '))) moment.microsecond_of_day = in.Clock(23);
    const bool is_instant = type.logical == kTimestampMillis || type.logical == kTimestampMicros;
    const std::int64_t offset = is_instant ? in.Offset() : 0;
    const auto date = std::chrono::year(moment.year) / moment.month / moment.day;
    if (!date.ok()) {
      if (!invalid_dates || !in.finished() || moment.year < 0) return invalid();
      leaf.invalid_date = Note::InvalidDate(moment);
      return {};
    }
    value = std::chrono::sys_days(date).time_since_epoch().count();
    if (type.logical != kDate) value = (value * kMicrosPerDay) + moment.microsecond_of_day - offset;
  }
  if (!in.finished()) return invalid();
  if (in.scale() > TimeScanner::kMicrosScale || value % UnitOf(type) != 0) {
    return Fail(ErrorKind::kBadData, "finer than a {} holds", Describe(type));
  }
  return SetTime(type, value / UnitOf(type), leaf);
}

}  // namespace levada::avro
