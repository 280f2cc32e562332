#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace levada {

/// A time of day or a duration: [-]h:mm:ss[.f].
struct SpelledClock {
  /// Takes it from the start of `text`.
  static std::optional<SpelledClock> Take(std::string_view& text);

  bool is_negative = false;
  std::int64_t micros = 0;
  int scale = 0;  ///< The digits after the point, less trailing zeros. May be more than `micros` holds.
};

/// A date, which need not be in the calendar, with or without a time and a zone, as SQL or ISO 8601 writes
/// it.
struct SpelledMoment {
  static std::optional<SpelledMoment> Parse(std::string_view text);

  [[nodiscard]] bool is_in_calendar() const;

  /// Since the start of 1970, in UTC. For one that is in the calendar.
  [[nodiscard]] std::int64_t micros() const;

  int year = 0;
  int month = 0;
  int day = 0;
  SpelledClock clock;
  std::int64_t zone_micros = 0;
  bool is_iso = false;  ///< It has a T or a zone.
};

}  // namespace levada
