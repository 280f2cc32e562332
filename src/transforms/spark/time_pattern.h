#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "formats/time_zone.h"

/// Times as java.time has them. All counts are of microseconds.
namespace levada::transforms::spark {

/// Also takes Java's ways to write an offset, such as Z, +0530 and GMT+8.
Result<TimeZone> ParseZone(std::string_view text);

/// What a text says of a time.
struct TimeFields {
  /// The reading of the clock, if the calendar has it.
  [[nodiscard]] std::optional<std::int64_t> Local() const;

  int year = 1970, month = 1, day = 1, hour = 0, minute = 0, second = 0, micros = 0;
  std::string_view zone;  ///< Empty if it names none.
};

/// Takes a time off the front of a text.
class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : rest(text) {}

  bool Take(std::string_view text);
  bool TakeNumber(std::size_t least_digits, std::size_t most_digits, int& value);

  /// Digits after the sixth are dropped.
  bool TakeFraction(std::size_t least_digits, std::size_t most_digits, int& micros);

  std::string_view rest;
};

/// A pattern of Spark's, such as `yyyy-MM-dd HH:mm:ss`.
class TimePattern {
 public:
  static Result<TimePattern> ForPrinting(std::string_view pattern);
  static Result<TimePattern> ForReading(std::string_view pattern);

  [[nodiscard]] std::string Print(std::int64_t instant, const TimeZone& zone) const;

  /// Nothing if `text` does not fit. One that nearly does is an error, as in Spark, since Spark 2 took it.
  [[nodiscard]] Result<std::optional<TimeFields>> Read(std::string_view text) const;

 private:
  /// A run of one letter, or with no letter, text that stands for itself.
  struct Part {
    char letter = 0;
    std::size_t count = 0;
    std::string text;
  };

  std::vector<Part> parts_;
};

}  // namespace levada::transforms::spark
