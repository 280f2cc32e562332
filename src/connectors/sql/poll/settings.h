#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "connectors/sql/poll/cursor.h"
#include "formats/time_zone.h"

namespace levada::sql {

struct PollSettings {
  std::string cursor;
  std::string start;
  CursorUnit unit = CursorUnit::kNone;
  std::optional<TimeZone> zone;
  std::string deleted;
  std::optional<std::chrono::milliseconds> chosen_overlap;
  std::int64_t round_size = 0;
  bool as_records = false;

  [[nodiscard]] Micros Overlap() const {
    return std::chrono::microseconds(chosen_overlap.value_or(std::chrono::seconds(1))).count();
  }
};

}  // namespace levada::sql
