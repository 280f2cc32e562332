#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace levada {

/// The zone in which instants are shown. Immutable, and safe to use from many threads.
class TimeZone {
 public:
  /// UTC.
  TimeZone() = default;

  /// Reads "UTC", an offset such as "+05:30", or an IANA name. Only a name loads the zone database.
  static Result<TimeZone> Parse(std::string_view text);

  /// What the zone's clocks read at an instant, both in microseconds since the start of 1970.
  [[nodiscard]] std::int64_t ToLocal(std::int64_t instant) const {
    const std::int64_t offset = rules_ == nullptr ? fixed_offset_ : OffsetAt(instant);
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(instant) +
                                     static_cast<std::uint64_t>(offset));
  }

  /// The instant at which the zone's clocks read `local`: the first if there are two, and later by the gap if
  /// there is none.
  [[nodiscard]] std::int64_t ToInstant(std::int64_t local) const;

 private:
  [[nodiscard]] std::int64_t OffsetAt(std::int64_t instant) const;

  std::int64_t fixed_offset_ = 0;
  const std::chrono::time_zone* rules_ = nullptr;

  // Asking `rules_` is slow, so the periods that a 32-bit timestamp can fall in are listed.
  std::vector<std::int64_t> period_ends_;
  std::vector<std::int64_t> period_offsets_;
};

}  // namespace levada
