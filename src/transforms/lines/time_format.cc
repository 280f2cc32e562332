#include "transforms/lines/time_format.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>

#include "base/calendar_names.h"
#include "base/calendar_text.h"
#include "base/strings.h"
#include "config/quantity.h"

namespace levada::transforms {
namespace {

constexpr std::string_view kConversions = "YymdeHIpMSfbBaAzFTsQ%";
constexpr std::int64_t kLastSecond = 253'402'300'799;  // Of the year 9999.
constexpr auto kHalvesOfDay = std::to_array<std::string_view>({"AM", "PM"});

/// Takes the parts of one time off a text. Each method says whether its part was there.
class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : rest_(text) {}

  bool Format(std::string_view format) {
    for (std::size_t i = 0; i < format.size(); ++i) {
      if (!(format[i] == '%' ? Conversion(format[++i]) : OneOf(format.substr(i, 1)))) return false;
    }
    return true;
  }

  bool AnyUsualForm() {
    const std::size_t digits = std::min(rest_.find_first_not_of("0123456789"), rest_.size());
    if (digits == 13) return Format("%Q");
    if (digits == 10) return Format("%s") && (rest_.empty() || Format(".%f"));
    if (digits != 4 || !Format("%F")) return false;
    if (rest_.empty()) return true;
    if (!OneOf("Tt ") || !Format("%H:%M") || (OneOf(":") && !Format("%S"))) return false;
    if (OneOf(".,") && !Format("%f")) return false;
    return rest_.empty() || Format(rest_.starts_with(' ') ? " %z" : "%z");
  }

  [[nodiscard]] std::optional<std::int64_t> Finish(const TimeZone& zone) const {
    namespace chrono = std::chrono;
    if (!rest_.empty()) return std::nullopt;
    if (epoch_micros_) return *epoch_micros_ + fraction_;
    const chrono::year_month_day date(chrono::year(static_cast<int>(year_)),
                                      chrono::month(static_cast<unsigned>(month_)),
                                      chrono::day(static_cast<unsigned>(day_)));
    if (!date.ok()) return std::nullopt;
    const std::int64_t hour = half_of_day_ == 0 ? hour_ : (hour_ % 12) + ((half_of_day_ - 1) * 12);
    const std::int64_t local = (chrono::sys_days(date).time_since_epoch().count() * kMicrosPerDay) +
                               MicrosOfClock(hour, minute_, second_) + fraction_;
    return offset_ ? local - *offset_ : zone.ToInstant(local);
  }

 private:
  bool Conversion(char conversion) {
    std::int64_t weekday = 0;
    switch (conversion) {
      case 'Y':
        return Number(4, 9999, year_) == 4;
      case 'y':
        return TwoDigitYear();
      case 'm':
        return Number(2, 12, month_) > 0;
      case 'e':
        OneOf(" ");
        [[fallthrough]];
      case 'd':
        return Number(2, 31, day_) > 0;
      case 'H':
        return Number(2, 23, hour_) > 0;
      case 'I':
        return Number(2, 12, hour_) > 0;
      case 'p':
        return Name(kHalvesOfDay, half_of_day_);
      case 'M':
        return Number(2, 59, minute_) > 0;
      case 'S':
        return Number(2, 60, second_) > 0;
      case 'f':
        return Fraction();
      case 'b':
      case 'B':
        return Name(kMonthNames, month_);
      case 'a':
      case 'A':
        return Name(kWeekdayNames, weekday);
      case 'z':
        return Offset();
      case 'F':
        return Format("%Y-%m-%d");
      case 'T':
        return Format("%H:%M:%S");
      case 's':
        return Epoch(kMicrosPerSecond);
      case 'Q':
        return Epoch(1000);
      default:
        return OneOf("%");
    }
  }

  bool OneOf(std::string_view characters) {
    if (rest_.empty() || !characters.contains(rest_.front())) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// Takes up to `most_digits` and returns how many, or 0 if their value is above `most`.
  std::size_t Number(std::size_t most_digits, std::int64_t most, std::int64_t& value) {
    std::size_t count = 0;
    for (value = 0; count < std::min(most_digits, rest_.size()); ++count) {
      if (rest_[count] < '0' || rest_[count] > '9') break;
      value = (value * 10) + (rest_[count] - '0');
    }
    rest_.remove_prefix(count);
    return value <= most ? count : 0;
  }

  /// As POSIX has it: 1969 to 2068.
  bool TwoDigitYear() {
    if (Number(2, 99, year_) != 2) return false;
    year_ += year_ < 69 ? 2000 : 1900;
    return true;
  }

  /// A whole name or its first three letters. `number` counts from 1.
  bool Name(std::span<const std::string_view> names, std::int64_t& number) {
    for (number = 1; number <= std::ssize(names); ++number) {
      for (const std::string_view name : {names[number - 1], names[number - 1].substr(0, 3)}) {
        if (!EqualsIgnoringCase(rest_.substr(0, name.size()), name)) continue;
        rest_.remove_prefix(name.size());
        return true;
      }
    }
    return false;
  }

  bool Fraction() {
    const std::size_t digits = Number(6, INT64_MAX, fraction_);
    for (std::size_t i = digits; i < 6; ++i) fraction_ *= 10;
    std::int64_t finer = 0;
    Number(3, INT64_MAX, finer);
    return digits > 0;
  }

  bool Offset() {
    offset_ = 0;
    if (OneOf("Zz")) return true;
    const int sign = rest_.starts_with('-') ? -1 : 1;
    std::int64_t hours = 0;
    std::int64_t minutes = 0;
    if (!OneOf("+-") || Number(2, 23, hours) != 2) return false;
    const bool has_minutes = OneOf(":") || (!rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9');
    if (has_minutes && Number(2, 59, minutes) != 2) return false;
    offset_ = sign * MicrosOfClock(hours, minutes, 0);
    return true;
  }

  bool Epoch(std::int64_t unit) {
    std::int64_t count = 0;
    if (Number(15, kLastSecond * kMicrosPerSecond / unit, count) == 0) return false;
    epoch_micros_ = count * unit;
    return true;
  }

  std::string_view rest_;
  std::int64_t year_ = 1970, month_ = 1, day_ = 1, hour_ = 0, minute_ = 0, second_ = 0, fraction_ = 0;
  std::int64_t half_of_day_ = 0;  ///< 0 on a 24-hour clock.
  std::optional<std::int64_t> offset_;
  std::optional<std::int64_t> epoch_micros_;
};

Result<void> CheckFormat(std::string_view format) {
  bool has_year = false;
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 2)) {
    if (at + 1 == format.size() || !kConversions.contains(format[at + 1])) {
      return Fail(ErrorKind::kConfig, "'{}' is not a part of a time", format.substr(at, 2))
          .Hint("after % comes one of {}", kConversions);
    }
    has_year |= std::string_view("YyFsQ").contains(format[at + 1]);
  }
  if (has_year) return {};
  return Fail(ErrorKind::kConfig, "it has no year")
      .Hint("write it like %Y-%m-%d %H:%M:%S, or %Q for epoch ms");
}

}  // namespace

std::optional<std::int64_t> InstantOfMillis(std::string_view digits) {
  TimeReader reader(digits);
  return reader.Format("%Q") ? reader.Finish({}) : std::nullopt;
}

void TimeFormat::Declare(OptionSet& options) {
  options.AddParsed(
      "time_format", "TEXT", "",
      [this](std::string_view text) {
        format_ = text;
        return CheckFormat(text);
      },
      "How a time is written, as for strptime. Default: epoch milliseconds or seconds, or ISO 8601.");
  options.AddParsed(
      "time_zone", "ZONE", "UTC",
      [this](std::string_view text) -> Result<void> {
        zone_ = LEVADA_TRY(TimeZone::Parse(text));
        return {};
      },
      "The zone of a time that has no offset.");
}

std::optional<std::int64_t> TimeFormat::Parse(std::string_view text) const {
  TimeReader reader(text);
  return (format_.empty() ? reader.AnyUsualForm() : reader.Format(format_)) ? reader.Finish(zone_)
                                                                            : std::nullopt;
}

std::string TimeWindow::Bounds::Reason(std::int64_t instant) const {
  return instant < earliest ? "its time is before `earliest`" : "its time is after `latest`";
}

void TimeWindow::Declare(OptionSet& options) {
  const auto into = [](std::optional<Edge>& edge) {
    return [&edge](std::string_view text) -> Result<void> {
      if (const auto span = ParseDuration(text)) {
        edge = {std::chrono::microseconds(*span).count(), true};
      } else if (const auto instant = TimeFormat().Parse(TrimSpace(text))) {
        edge = {*instant, false};
      } else {
        return Fail(ErrorKind::kConfig, "'{}' is neither a time such as 2026-01-01 nor a duration such as 7d",
                    text);
      }
      return {};
    };
  };
  options.AddParsed("earliest", "TIME|DURATION", "", into(earliest_),
                    "Rejects a record from before this time, or from longer ago than this.");
  options.AddParsed("latest", "TIME|DURATION", "", into(latest_),
                    "Rejects a record from after this time, or from further ahead than this.");
}

TimeWindow::Bounds TimeWindow::Now() const {
  Bounds bounds;
  if (earliest_) bounds.earliest = earliest_->from_now ? MicrosNow() - earliest_->micros : earliest_->micros;
  if (latest_) bounds.latest = latest_->from_now ? MicrosNow() + latest_->micros : latest_->micros;
  return bounds;
}

std::int64_t MicrosNow() {
  return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now())
      .time_since_epoch()
      .count();
}

}  // namespace levada::transforms
