#include "connectors/hudi/write/time_pattern.h"

#include <arrow/util/value_parsing.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <iterator>
#include <map>
#include <mutex>

#include "base/calendar_names.h"
#include "base/calendar_text.h"
#include "base/strings.h"
#include "formats/java_time_pattern.h"
#include "formats/time_zone.h"

namespace levada::hudi {
namespace {

constexpr std::string_view kNumberLetters = "yYMdDHhmsS";
constexpr std::string_view kDigits = "0123456789";

bool IsMonthName(const java::TimeToken& token) { return token.letter == 'M' && token.text.size() > 2; }

bool IsNumberField(const java::TimeToken& token) {
  return token.letter != 0 && kNumberLetters.contains(token.letter) && !IsMonthName(token);
}

bool HasOnly(std::string_view pattern, std::string_view letters) {
  for (java::TimeTokens tokens(pattern); !tokens.empty();) {
    const java::TimeToken token = tokens.Take();
    if (token.letter != 0 && !letters.contains(token.letter)) return false;
  }
  return true;
}

std::string_view MonthName(const java::TimeToken& token, std::size_t month) {
  return kMonthNames[month - 1].substr(0, token.text.size() == 3 ? 3 : std::string_view::npos);
}

/// Takes at most `most` digits.
std::optional<int> TakeNumber(std::string_view& text, std::size_t most) {
  const std::string_view digits = text.substr(0, std::min(most, text.find_first_not_of(kDigits)));
  text.remove_prefix(digits.size());
  return ParseNumber<int>(digits);
}

bool TakePrefix(std::string_view& text, std::string_view prefix) {
  if (!EqualsIgnoringCase(text.substr(0, prefix.size()), prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Takes `Z`, `+08`, `+0800` or `+08:00`.
std::optional<std::int64_t> TakeOffset(std::string_view& text) {
  if (TakePrefix(text, "Z")) return 0;
  const bool is_west = TakePrefix(text, "-");
  if (!is_west && !TakePrefix(text, "+")) return std::nullopt;
  const std::optional<int> hours = TakeNumber(text, 2);
  TakePrefix(text, ":");
  if (!hours) return std::nullopt;
  return MicrosOfClock(*hours, TakeNumber(text, 2).value_or(0), 0) * (is_west ? -1 : 1);
}

/// What a text says.
struct Reading {
  std::int64_t clock = 0;
  std::optional<std::int64_t> offset;
};

struct Calendar {
  /// `is_abutted` if a number follows the token at once.
  bool Take(const java::TimeToken& token, bool is_abutted, std::string_view& text) {
    if (token.letter == 0) return TakePrefix(text, token.text);
    if (token.letter == 'Z') return (offset = TakeOffset(text)).has_value();
    if (token.letter == 'a') return (is_afternoon = TakePrefix(text, "PM")) || TakePrefix(text, "AM");
    if (IsMonthName(token)) {
      for (month = 1; month <= 12; ++month) {
        if (TakePrefix(text, kMonthNames[month - 1]) || TakePrefix(text, kMonthNames[month - 1].substr(0, 3)))
          return true;
      }
      return false;
    }
    const bool is_year = token.letter == 'y' || token.letter == 'Y';
    const std::size_t before = text.size();
    const std::size_t usual = is_year ? 4 : 2;
    const std::optional<int> number =
        TakeNumber(text, is_abutted || token.letter == 'S' ? token.text.size() : usual);
    if (!number) return false;
    const std::size_t digits = before - text.size();
    if (is_year) year = *number + (token.text.size() == 2 && digits == 2 ? (*number < 70 ? 2000 : 1900) : 0);
    if (token.letter == 'M') month = *number;
    if (token.letter == 'd') day = *number;
    if (token.letter == 'H') hour = *number;
    if (token.letter == 'h') hour = *number % 12;
    if (token.letter == 'm') minute = *number;
    if (token.letter == 's') second = *number;
    return true;
  }

  [[nodiscard]] std::optional<Reading> Finish() const {
    const auto date = std::chrono::year(year) / month / day;
    if (!date.ok() || hour > 23 || minute > 59 || second > 59) return std::nullopt;
    const std::int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
    return Reading{
        (days * kMicrosPerDay) + MicrosOfClock(hour + (is_afternoon && hour < 12 ? 12 : 0), minute, second),
        offset};
  }

  int year = 1970;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  bool is_afternoon = false;
  std::optional<std::int64_t> offset;
};

/// To the second, which is the most that a directory's name shows.
std::optional<Reading> ReadByPattern(std::string_view pattern, std::string_view text) {
  Calendar calendar;
  for (java::TimeTokens tokens(pattern); !tokens.empty();) {
    const java::TimeToken token = tokens.Take();
    java::TimeTokens ahead = tokens;
    if (!calendar.Take(token, !ahead.empty() && IsNumberField(ahead.Take()), text)) return std::nullopt;
  }
  return text.empty() ? calendar.Finish() : std::nullopt;
}

std::optional<Reading> ReadIso(std::string_view text) {
  constexpr std::size_t kDateSize = 10;
  Reading reading;
  if (const std::size_t zone = text.find_first_of("Z+-", kDateSize); zone != std::string_view::npos) {
    std::string_view offset = text.substr(zone);
    reading.offset = TakeOffset(offset);
    if (!reading.offset || !offset.empty()) return std::nullopt;
    text = text.substr(0, zone);
  }
  if (const std::size_t point = text.find('.'); point != std::string_view::npos) {
    if (text.find_first_not_of(kDigits, point + 1) != std::string_view::npos) return std::nullopt;
    text = text.substr(0, point);
  }
  const bool is_time = arrow::internal::ParseTimestampISO8601(text.data(), text.size(),
                                                              arrow::TimeUnit::MICRO, &reading.clock);
  return is_time ? std::optional(reading) : std::nullopt;
}

/// Null for this machine's. The result lives as long as the program.
Result<const TimeZone*> ZoneNamed(const std::string& name) {
  static const TimeZone kUtc;
  if (name.empty() || name == "GMT" || name == "UTC") return &kUtc;
  if (name == "local" || name == "input") return nullptr;
  static std::mutex mutex;
  static std::map<std::string, TimeZone> zones;
  const std::scoped_lock lock(mutex);
  if (!zones.contains(name)) {
    // Java's `GMT+8` and `GMT+8:00`.
    std::string text = name.starts_with("GMT") || name.starts_with("UTC") ? name.substr(3) : name;
    if (text != name && !text.contains(':')) text += ":00";
    zones[name] = LEVADA_TRY(TimeZone::Parse(text));
  }
  return &zones[name];
}

std::int64_t ClockIn(const TimeZone* zone, std::int64_t instant) {
  return zone == nullptr ? LocalClock(instant) : zone->ToLocal(instant);
}

}  // namespace

Result<std::string> ParseTimePattern(std::string_view text) {
  std::string pattern(text);
  for (const auto& [code, letters] :
       {std::pair("%Y", "yyyy"), {"%m", "MM"}, {"%d", "dd"}, {"%H", "HH"}, {"%M", "mm"}, {"%S", "ss"}}) {
    for (std::size_t at = pattern.find(code); at != std::string::npos; at = pattern.find(code))
      pattern.replace(at, 2, letters);
  }
  if (HasOnly(pattern, "yYMdDHhmsa") && !pattern.contains('%')) {
    std::string path = "/";
    AppendTime(pattern, 0, path);
    if (!path.ends_with('/') && !path.contains("//") && !path.contains("/.")) return pattern;
  }
  return Fail(ErrorKind::kConfig,
              "a time pattern is made of y, M, d, D, H, h, m, s and a, with signs or 'quoted text' "
              "between them, and names no empty or hidden directory");
}

Result<void> CheckTimeRules(const TimeRules& rules) {
  for (const std::string& format : rules.formats) {
    if (HasOnly(format, "yYMdHhmsSaZ")) continue;
    return Fail(ErrorKind::kConfig,
                "the time format '{}' has a letter other than y, M, d, H, h, m, s, S, a and Z", format);
  }
  LEVADA_TRY(ZoneNamed(rules.input_zone));
  LEVADA_TRY(ZoneNamed(rules.zone));
  return {};
}

std::vector<std::string> SplitTimePattern(std::string_view pattern) {
  std::vector<std::string> parts(1);
  for (java::TimeTokens tokens(pattern); !tokens.empty();) {
    const std::string_view before = tokens.rest();
    if (tokens.Take().text == "/") {
      parts.emplace_back();
    } else {
      parts.back() += before.substr(0, before.size() - tokens.rest().size());
    }
  }
  return parts;
}

std::string_view FinestUnit(std::string_view pattern) {
  constexpr std::string_view kLetters = "yYMdDaHhms";
  constexpr std::array<std::string_view, kLetters.size()> kUnits = {
      "year", "year", "month", "day", "day", "hour", "hour", "hour", "minute", "second"};
  std::size_t finest = 0;
  for (java::TimeTokens tokens(pattern); !tokens.empty();) {
    if (const char letter = tokens.Take().letter; letter != 0)
      finest = std::max(finest, kLetters.find(letter));
  }
  return kUnits[finest];
}

void AppendTime(std::string_view pattern, std::int64_t clock, std::string& out) {
  namespace chrono = std::chrono;
  const chrono::sys_time moment{chrono::microseconds(clock)};
  const auto day = chrono::floor<chrono::days>(moment);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss time(moment - day);
  const std::int64_t year = static_cast<int>(date.year());
  const std::int64_t hour = time.hours().count();
  // In the order of kNumberLetters.
  const std::array<std::int64_t, kNumberLetters.size()> values = {
      year,
      year,
      static_cast<unsigned>(date.month()),
      static_cast<unsigned>(date.day()),
      (day - chrono::sys_days(date.year() / 1 / 1)).count() + 1,
      hour,
      ((hour + 11) % 12) + 1,
      time.minutes().count(),
      time.seconds().count(),
      0};
  for (java::TimeTokens tokens(pattern); !tokens.empty();) {
    const java::TimeToken token = tokens.Take();
    if (IsNumberField(token)) {
      const std::size_t place = kNumberLetters.find(token.letter);
      const bool is_short_year = place < 2 && token.text.size() == 2;
      fmt::format_to(std::back_inserter(out), "{:0{}}", is_short_year ? year % 100 : values[place],
                     token.text.size());
    } else if (token.letter == 'a') {
      out += hour < 12 ? "AM" : "PM";
    } else {
      out += token.letter == 0 ? token.text : MonthName(token, static_cast<unsigned>(date.month()));
    }
  }
}

std::int64_t LocalClock(std::int64_t instant) {
  const std::time_t seconds = instant / kMicrosPerSecond;
  std::tm calendar{};
  ::localtime_r(&seconds, &calendar);
  return instant + (calendar.tm_gmtoff * kMicrosPerSecond);
}

DirectoryClock::DirectoryClock(const TimeRules& rules)
    : rules_(rules),
      input_(ZoneNamed(rules.input_zone.empty() && rules.zone == "input" ? rules.zone : rules.input_zone)
                 .value_or(nullptr)),
      output_(ZoneNamed(rules.zone).value_or(nullptr)) {}

std::int64_t DirectoryClock::At(std::int64_t instant) const { return ClockIn(output_, instant); }

std::optional<std::int64_t> DirectoryClock::At(std::string_view text) const {
  std::optional<Reading> reading = rules_.formats.empty() ? ReadIso(text) : std::nullopt;
  for (const std::string& format : rules_.formats) {
    if (!reading) reading = ReadByPattern(format, text);
  }
  if (!reading) return std::nullopt;
  const auto [clock, offset] = *reading;
  const bool keeps_zone = rules_.zone == "input";
  if (keeps_zone && (!offset || rules_.input_zone.empty())) return clock;
  if (offset) return ClockIn(keeps_zone ? input_ : output_, clock - *offset);
  const std::int64_t guess = clock - (ClockIn(input_, clock) - clock);
  return At(clock - (ClockIn(input_, guess) - guess));
}

}  // namespace levada::hudi
