#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/format/layout.h"

namespace levada {
class TimeZone;
}

/// Hudi's timestamp key generator, whose patterns are Joda-Time's. Times are microseconds since the start of
/// 1970.
namespace levada::hudi {

/// Checks a directory's pattern, in which `%Y`, `%m` and the like may stand for Java's letters, and gives it
/// in Java's spelling.
Result<std::string> ParseTimePattern(std::string_view text);

Result<void> CheckTimeRules(const TimeRules& rules);

/// The pattern of each of its directories. A slash within quoted text does not part them.
std::vector<std::string> SplitTimePattern(std::string_view pattern);

/// The shortest span that the pattern shows, such as `day`.
std::string_view FinestUnit(std::string_view pattern);

/// Appends what a clock reads.
void AppendTime(std::string_view pattern, std::int64_t clock, std::string& out);

/// What this machine's clocks read at an instant.
std::int64_t LocalClock(std::int64_t instant);

/// Says what the clocks of the directories' zone read. `rules` have been checked, and must outlive it.
class DirectoryClock {
 public:
  explicit DirectoryClock(const TimeRules& rules);

  [[nodiscard]] std::int64_t At(std::int64_t instant) const;

  /// Nothing if the text is no time.
  [[nodiscard]] std::optional<std::int64_t> At(std::string_view text) const;

 private:
  const TimeRules& rules_;
  const TimeZone* input_;  ///< Null for this machine's, as is the next.
  const TimeZone* output_;
};

}  // namespace levada::hudi
