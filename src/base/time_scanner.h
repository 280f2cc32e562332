#pragma once

#include <cstdint>
#include <string_view>

#include "base/calendar_text.h"
#include "base/digits.h"

namespace levada {

/// Takes the parts of a time, as SQL or ISO 8601 writes them, off the front of a text. Like a ByteReader, it
/// is checked once, after the last part.
class TimeScanner {
 public:
  /// The fewest digits that hours have, in a clock and in an offset.
  enum class HourDigits : std::uint8_t { kOne = 1, kTwo = 2 };

  struct WrittenDate {
    int year = 0;
    int month = 0;
    int day = 0;
  };

  static constexpr int kMicrosScale = 6;
  static constexpr int kAnyHours = 999'999'999;

  TimeScanner(std::string_view text, HourDigits fewest)
      : rest_(text), hour_digits_(static_cast<int>(fewest)) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] bool finished() const { return ok_ && rest_.empty(); }

  /// Whether the clock had seconds.
  [[nodiscard]] bool has_seconds() const { return has_seconds_; }

  /// The clock's digits after the point, less trailing zeros. Those beyond kMicrosScale were dropped.
  [[nodiscard]] int scale() const { return scale_; }

  bool Take(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// YYYY-MM-DD, which need not be in the calendar. `last_year` is at most 32767.
  WrittenDate Date(int last_year) {
    const int year = Number(4, 5, last_year);
    Expect(Take('-'));
    const int month = Number(2, 2, 12);
    Expect(Take('-'));
    return {year, month, Number(2, 2, 31)};
  }

  /// hh:mm[:ss[.f]], in microseconds.
  std::int64_t Clock(int most_hours) {
    const int hours = Number(hour_digits_, 9, most_hours);
    Expect(Take(':'));
    const int minutes = Number(2, 2, 59);
    has_seconds_ = Take(':');
    if (!has_seconds_) return MicrosOfClock(hours, minutes, 0);
    std::int64_t micros = MicrosOfClock(hours, minutes, Number(2, 2, 59));
    if (!Take('.')) return micros;
    Expect(AtDigit());
    std::int64_t weight = kMicrosPerSecond;
    for (int place = 1; AtDigit(); ++place) {
      const int digit = Number(1, 1, 9);
      weight /= 10;
      micros += digit * weight;
      if (digit != 0) scale_ = place;
    }
    return micros;
  }

  /// Z, ±hh[[:]mm] or the end of the text, in microseconds ahead of UTC.
  std::int64_t Offset() {
    if (rest_.empty() || Take('Z') || Take('z')) return 0;
    const bool is_behind = Take('-');
    Expect(is_behind || Take('+'));
    const int hours = Number(hour_digits_, 2, 23);
    const int minutes = Take(':') || !rest_.empty() ? Number(2, 2, 59) : 0;
    return MicrosOfClock(hours, minutes, 0) * (is_behind ? -1 : 1);
  }

 private:
  void Expect(bool holds) { ok_ &= holds; }
  [[nodiscard]] bool AtDigit() const { return !rest_.empty() && IsDigit(rest_[0]); }

  int Number(int least_digits, int most_digits, int most) {
    int value = 0, count = 0;
    for (; count < most_digits && AtDigit(); ++count, rest_.remove_prefix(1)) {
      value = (value * 10) + (rest_[0] - '0');
    }
    Expect(count >= least_digits && value <= most);
    return ok_ ? value : 0;
  }

  std::string_view rest_;
  int hour_digits_;
  int scale_ = 0;
  bool ok_ = true;
  bool has_seconds_ = false;
};

}  // namespace levada
