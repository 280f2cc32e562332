#include "transforms/spark/time_pattern.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>

#include "base/calendar_names.h"
#include "base/calendar_text.h"
#include "base/strings.h"
#include "formats/java_time_pattern.h"
#include "transforms/spark/syntax.h"

namespace levada::transforms::spark {
namespace {

namespace chrono = std::chrono;
using std::int64_t;
using std::string_view;

/// The letters that we know, and how often each may stand in a row.
constexpr string_view kPatternLetters = "yMdDHhkKmsSaEQqXxZ";
constexpr string_view kLongest = "442322222291422333";
constexpr string_view kReadLetters = "yMdHhmsSaXxZ";

string_view NameOf(string_view whole, std::size_t letters) {
  return letters == 4 ? whole : whole.substr(0, 3);
}

std::string OffsetText(int64_t offset, char letter, std::size_t count) {
  const int64_t minutes = std::abs(offset) / MicrosOfClock(0, 1, 0);
  if (letter == 'X' && minutes == 0) return "Z";
  std::string text = fmt::format("{}{:02}", offset < 0 ? '-' : '+', minutes / 60);
  if (letter != 'Z' && count == 1 && minutes % 60 == 0) return text;
  return text + fmt::format("{}{:02}", letter != 'Z' && count == 3 ? ":" : "", minutes % 60);
}

/// Sets `value` to the place, from 1, of the name that comes next in any case.
bool TakeName(TimeReader& in, std::span<const string_view> names, std::size_t letters, int& value) {
  for (value = 1; value <= std::ssize(names); ++value) {
    const string_view name = NameOf(names[value - 1], letters);
    if (EqualsIgnoringCase(in.rest.substr(0, name.size()), name))
      return in.Take(in.rest.substr(0, name.size()));
  }
  return false;
}

bool TakeOffset(TimeReader& in, char letter, std::size_t count, string_view& zone) {
  const char* start = in.rest.data();
  int unused = 0;
  if (letter != 'X' || !in.Take("Z")) {
    if ((!in.Take("+") && !in.Take("-")) || !in.TakeNumber(2, 2, unused)) return false;
    if (letter != 'Z' && count == 3 && !in.Take(":")) return false;
    if (!in.TakeNumber(2, 2, unused) && (letter == 'Z' || count > 1)) return false;
  }
  zone = {start, in.rest.data()};
  return true;
}

}  // namespace

Result<TimeZone> ParseZone(string_view text) {
  TimeReader in(text);
  const bool has_prefix = in.Take("UTC") || in.Take("GMT") || in.Take("UT");
  if (text == "Z" || (has_prefix && in.rest.empty())) return TimeZone();
  const bool negative = in.Take("-");
  int hours = 0;
  int minutes = 0;
  if ((negative || in.Take("+")) && in.TakeNumber(1, 2, hours)) {
    if (in.Take(":") || in.rest.size() == 2) in.TakeNumber(1, 2, minutes);
    if (in.rest.empty())
      return TimeZone::Parse(fmt::format("{}{}:{:02}", negative ? '-' : '+', hours, minutes));
  }
  return TimeZone::Parse(text);
}

std::optional<int64_t> TimeFields::Local() const {
  const chrono::year_month_day date = chrono::year(year) / month / day;
  if (!date.ok() || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  return (chrono::sys_days(date).time_since_epoch().count() * kMicrosPerDay) +
         MicrosOfClock(hour, minute, second) + micros;
}

bool TimeReader::Take(string_view text) {
  if (!rest.starts_with(text)) return false;
  rest.remove_prefix(text.size());
  return true;
}

bool TimeReader::TakeNumber(std::size_t least_digits, std::size_t most_digits, int& value) {
  const string_view digits = rest.substr(0, std::min(most_digits, rest.find_first_not_of("0123456789")));
  if (digits.size() < least_digits) return false;
  value = ParseNumber<int>(digits).value_or(0);
  return Take(digits);
}

bool TimeReader::TakeFraction(std::size_t least_digits, std::size_t most_digits, int& micros) {
  std::string digits(rest.substr(0, std::min(most_digits, rest.find_first_not_of("0123456789"))));
  if (digits.size() < least_digits) return false;
  rest.remove_prefix(digits.size());
  digits.resize(6, '0');
  micros = *ParseNumber<int>(digits);
  return true;
}

Result<TimePattern> TimePattern::ForPrinting(string_view pattern) {
  TimePattern parsed;
  java::TimeTokens tokens(pattern);
  while (!tokens.empty()) {
    const auto [letter, text, is_quoted] = tokens.Take();
    const bool is_reserved = !is_quoted && string_view("[]{}#").contains(text);
    if (letter == 0 && !is_reserved) {
      if (parsed.parts_.empty() || parsed.parts_.back().letter != 0) parsed.parts_.emplace_back();
      parsed.parts_.back().text += text;
      continue;
    }
    const std::size_t known = kPatternLetters.find(text.front());
    if (known == string_view::npos || std::cmp_greater(text.size(), kLongest[known] - '0'))
      return Unsupported(fmt::format("'{}' in the pattern '{}'", text, pattern));
    parsed.parts_.push_back({letter, text.size()});
  }
  if (tokens.is_in_quotes())
    return Fail(ErrorKind::kConfig, "a quote in the pattern '{}' is not closed", pattern);
  return parsed;
}

Result<TimePattern> TimePattern::ForReading(string_view pattern) {
  TimePattern parsed = LEVADA_TRY(ForPrinting(pattern));
  for (const Part& part : parsed.parts_) {
    if (part.letter == 0 || kReadLetters.contains(part.letter)) continue;
    return Unsupported(fmt::format("reading '{}' in the pattern '{}'", part.letter, pattern));
  }
  return parsed;
}

std::string TimePattern::Print(int64_t instant, const TimeZone& zone) const {
  const chrono::sys_time<chrono::microseconds> local{chrono::microseconds(zone.ToLocal(instant))};
  const auto midnight = chrono::floor<chrono::days>(local);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss clock(local - midnight);
  const int64_t hour = clock.hours().count();
  const int64_t year = static_cast<int>(date.year());
  const int64_t month = static_cast<unsigned>(date.month());
  const int64_t day_of_year = (midnight - chrono::sys_days(date.year() / 1 / 0)).count();
  // Those of kPatternLetters that are numbers.
  const std::array<int64_t, 10> numbers{year,
                                        month,
                                        static_cast<unsigned>(date.day()),
                                        day_of_year,
                                        hour,
                                        ((hour + 11) % 12) + 1,
                                        hour == 0 ? 24 : hour,
                                        hour % 12,
                                        clock.minutes().count(),
                                        clock.seconds().count()};
  std::string text;
  const auto append = [&](int64_t number, std::size_t least_digits) {
    const fmt::format_int digits(number);
    text.append(least_digits - std::min(least_digits, digits.size()), '0')
        .append(digits.data(), digits.size());
  };
  for (const auto& [letter, count, literal] : parts_) {
    if (letter == 0) {
      text += literal;
    } else if (letter == 'y' && count == 2) {
      append(std::abs(year) % 100, 2);
    } else if (letter == 'M' && count > 2) {
      text += NameOf(kMonthNames.at(month - 1), count);
    } else if (const std::size_t place = kPatternLetters.find(letter); place < numbers.size()) {
      if (letter == 'y' && count == 4 && year > 9999) text += '+';
      append(numbers[place], count);
    } else if (letter == 'S') {
      text += fmt::format("{:06}000", clock.subseconds().count()).substr(0, count);
    } else if (letter == 'a') {
      text += hour < 12 ? "AM" : "PM";
    } else if (letter == 'E') {
      text += NameOf(kWeekdayNames.at(chrono::weekday(midnight).c_encoding()), count);
    } else if (letter == 'Q' || letter == 'q') {
      append((month + 2) / 3, count);
    } else {
      text += OffsetText(local.time_since_epoch().count() - instant, letter, count);
    }
  }
  return text;
}

Result<std::optional<TimeFields>> TimePattern::Read(string_view text) const {
  TimeReader in(text);
  TimeFields fields;
  int half = 1;
  int clock_hour = -1;
  bool is_exact = true;
  const auto number = [&](std::size_t count, std::size_t most_digits, int& value) {
    if (in.TakeNumber(count, most_digits, value)) return true;
    is_exact = false;
    return in.TakeNumber(1, most_digits, value);
  };
  for (const auto& [letter, count, literal] : parts_) {
    const std::array pairs{&fields.month, &fields.day,    &fields.hour,
                           &clock_hour,   &fields.minute, &fields.second};
    bool fits = false;
    if (letter == 0) {
      fits = in.Take(literal);
    } else if (letter == 'y') {
      fits = number(count, count == 2 ? 2 : 4, fields.year);
      if (count == 2) fields.year += 2000;
    } else if (letter == 'M' && count > 2) {
      fits = TakeName(in, kMonthNames, count, fields.month);
    } else if (const std::size_t place = string_view("MdHhms").find(letter); place < pairs.size()) {
      fits = number(count, 2, *pairs[place]);
    } else if (letter == 'S') {
      fits = in.TakeFraction(1, count, fields.micros);
    } else if (letter == 'a') {
      fits = TakeName(in, std::array<string_view, 2>{"AM", "PM"}, 4, half);
    } else {
      fits = TakeOffset(in, letter, count, fields.zone);
    }
    if (!fits) return std::nullopt;
  }
  if (clock_hour == 0 || clock_hour > 12) return std::nullopt;
  if (clock_hour > 0) fields.hour = (clock_hour % 12) + (12 * (half - 1));
  if (!fields.Local()) return std::nullopt;
  if (is_exact && in.rest.empty()) return fields;
  return Fail(ErrorKind::kBadData, "a time only nearly fits its pattern, which Spark refuses too");
}

}  // namespace levada::transforms::spark
