#include "base/spelled_time.h"

#include <chrono>

#include "base/calendar_text.h"
#include "base/time_scanner.h"

namespace levada {
namespace {

std::chrono::year_month_day DateOf(const SpelledMoment& moment) {
  return std::chrono::year(moment.year) / moment.month / moment.day;
}

}  // namespace

std::optional<SpelledClock> SpelledClock::Take(std::string_view& text) {
  TimeScanner in(text, TimeScanner::HourDigits::kOne);
  const SpelledClock clock{in.Take('-'), in.Clock(TimeScanner::kAnyHours), in.scale()};
  text = in.rest();
  return in.ok() && in.has_seconds() ? std::optional(clock) : std::nullopt;
}

std::optional<SpelledMoment> SpelledMoment::Parse(std::string_view text) {
  TimeScanner in(text, TimeScanner::HourDigits::kOne);
  const TimeScanner::WrittenDate date = in.Date(INT16_MAX);
  SpelledMoment moment{date.year, date.month, date.day};
  if (in.finished()) return moment;

  const bool has_t = in.Take('T');
  if (!has_t && !in.Take(' ')) return std::nullopt;
  moment.clock.micros = in.Clock(23);
  moment.clock.scale = in.scale();
  moment.is_iso = has_t || !in.rest().empty();
  moment.zone_micros = in.Offset();
  return in.finished() && in.has_seconds() ? std::optional(moment) : std::nullopt;
}

bool SpelledMoment::is_in_calendar() const { return DateOf(*this).ok(); }

std::int64_t SpelledMoment::micros() const {
  const std::int64_t days = std::chrono::sys_days(DateOf(*this)).time_since_epoch().count();
  return (days * kMicrosPerDay) + clock.micros - zone_micros;
}

}  // namespace levada
