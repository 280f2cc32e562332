#include "base/spelled_time.h"

#include <algorithm>
#include <chrono>

#include "base/calendar_text.h"

namespace levada {
namespace {

bool TakeMark(std::string_view& text, char mark) {
  if (!text.starts_with(mark)) return false;
  text.remove_prefix(1);
  return true;
}

bool StartsWithDigit(std::string_view text) { return !text.empty() && text[0] >= '0' && text[0] <= '9'; }

/// Negative if there are too few digits.
int TakeDigits(std::string_view& text, int fewest, int most) {
  int number = 0;
  int count = 0;
  for (; count < most && StartsWithDigit(text); ++count, text.remove_prefix(1))
    number = (number * 10) + (text[0] - '0');
  return count < fewest ? -1 : number;
}

/// Two digits after `mark`, or a negative number if they are not there or are above `most`.
int TakePart(std::string_view& text, char mark, int most) {
  const int part = TakeMark(text, mark) ? TakeDigits(text, 2, 2) : -1;
  return part > most ? -1 : part;
}

std::chrono::year_month_day DateOf(const SpelledMoment& moment) {
  return std::chrono::year(moment.year) / moment.month / moment.day;
}

}  // namespace

std::optional<SpelledClock> SpelledClock::Take(std::string_view& text) {
  SpelledClock clock{.is_negative = TakeMark(text, '-')};
  const int hours = TakeDigits(text, 1, 9);
  const int minutes = TakePart(text, ':', 59);
  const int seconds = TakePart(text, ':', 59);
  if (hours < 0 || minutes < 0 || seconds < 0) return std::nullopt;
  clock.micros = MicrosOfClock(hours, minutes, seconds);
  if (!TakeMark(text, '.')) return clock;
  std::int64_t unit = kMicrosPerSecond;
  for (int place = 1; StartsWithDigit(text); ++place, text.remove_prefix(1)) {
    unit /= 10;
    clock.micros += unit * (text[0] - '0');
    if (text[0] != '0') clock.scale = place;
  }
  return clock;
}

std::optional<SpelledMoment> SpelledMoment::Parse(std::string_view text) {
  SpelledMoment moment;
  moment.year = TakeDigits(text, 4, 5);
  moment.month = TakePart(text, '-', 12);
  moment.day = TakePart(text, '-', 31);
  if (std::min({moment.year, moment.month, moment.day}) < 0 || moment.year > INT16_MAX) return std::nullopt;
  if (text.empty()) return moment;

  moment.is_iso = TakeMark(text, 'T');
  if (!moment.is_iso && !TakeMark(text, ' ')) return std::nullopt;
  const std::optional<SpelledClock> clock = SpelledClock::Take(text);
  if (!clock || clock->is_negative || clock->micros >= kMicrosPerDay) return std::nullopt;
  moment.clock = *clock;
  if (text.empty()) return moment;

  moment.is_iso = true;
  if (text == "Z") return moment;
  const bool is_behind = text.starts_with('-');
  const int hours = TakePart(text, is_behind ? '-' : '+', 23);
  TakeMark(text, ':');
  const int minutes = text.empty() ? 0 : TakeDigits(text, 2, 2);
  if (hours < 0 || minutes < 0 || !text.empty()) return std::nullopt;
  moment.zone_micros = MicrosOfClock(hours, minutes, 0) * (is_behind ? -1 : 1);
  return moment;
}

bool SpelledMoment::is_in_calendar() const { return DateOf(*this).ok(); }

std::int64_t SpelledMoment::micros() const {
  const std::int64_t days = std::chrono::sys_days(DateOf(*this)).time_since_epoch().count();
  return (days * kMicrosPerDay) + clock.micros - zone_micros;
}

}  // namespace levada
