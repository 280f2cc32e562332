#include "formats/time_zone.h"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "base/calendar_text.h"
#include "base/strings.h"

namespace levada {
namespace {

using std::chrono::seconds;
using std::chrono::sys_seconds;

/// Reads [+-]hh:mm.
std::optional<std::int64_t> ParseOffset(std::string_view text) {
  const bool negative = text.starts_with('-');
  // The plus may be missing, since a URL's query can turn it into a space.
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || text.size() != colon + 3) return std::nullopt;
  const auto hours = ParseNumber<unsigned>(text.substr(0, colon));
  const auto minutes = ParseNumber<unsigned>(text.substr(colon + 1));
  if (!hours || !minutes || *hours > 14 || *minutes > 59) return std::nullopt;
  return MicrosOfClock(*hours, *minutes, 0) * (negative ? -1 : 1);
}

}  // namespace

Result<TimeZone> TimeZone::Parse(std::string_view text) {
  text = TrimSpace(text);
  TimeZone zone;
  if (EqualsIgnoringCase(text, "UTC")) return zone;
  if (const std::optional<std::int64_t> offset = ParseOffset(text)) {
    zone.fixed_offset_ = *offset;
    return zone;
  }
  try {
    zone.rules_ = std::chrono::locate_zone(text);
  } catch (const std::runtime_error&) {
    return Fail(ErrorKind::kConfig, "'{}' is not a time zone", text)
        .Hint("use UTC, an offset such as +05:30, or a name such as Europe/Lisbon");
  }
  constexpr sys_seconds kEnd(seconds(std::int64_t{1} << 32));
  for (sys_seconds at; at < kEnd;) {
    const std::chrono::sys_info period = zone.rules_->get_info(at);
    at = std::min(period.end, kEnd);
    zone.period_ends_.push_back(at.time_since_epoch().count() * kMicrosPerSecond);
    zone.period_offsets_.push_back(period.offset.count() * kMicrosPerSecond);
  }
  return zone;
}

std::int64_t TimeZone::ToInstant(std::int64_t local) const {
  const auto by_offset_at = [&](std::int64_t near) { return local - (ToLocal(near) - near); };
  const std::int64_t earlier = by_offset_at(local - kMicrosPerDay);
  if (ToLocal(earlier) == local) return earlier;
  const std::int64_t later = by_offset_at(local + kMicrosPerDay);
  return ToLocal(later) == local ? later : earlier;
}

std::int64_t TimeZone::OffsetAt(std::int64_t instant) const {
  if (instant < 0 || instant >= period_ends_.back()) {
    const sys_seconds at(std::chrono::floor<seconds>(std::chrono::microseconds(instant)));
    return rules_->get_info(at).offset.count() * kMicrosPerSecond;
  }
  const auto period = std::ranges::upper_bound(period_ends_, instant) - period_ends_.begin();
  return period_offsets_[static_cast<std::size_t>(period)];
}

}  // namespace levada
