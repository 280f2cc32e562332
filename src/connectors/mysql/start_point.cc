#include "connectors/mysql/start_point.h"

#include <algorithm>
#include <chrono>
#include <optional>

#include "base/strings.h"
#include "base/time_scanner.h"

namespace levada::mysql {
namespace {

std::optional<Instant> ParseTime(std::string_view text) {
  constexpr std::size_t kDigitsOfSeconds = 10;
  constexpr std::size_t kDigitsOfMilliseconds = 13;
  if (const auto count = ParseNumber<std::int64_t>(text); count && *count > 0) {
    if (text.size() == kDigitsOfSeconds) return Instant(std::chrono::seconds(*count));
    if (text.size() == kDigitsOfMilliseconds) return Instant(std::chrono::milliseconds(*count));
    return std::nullopt;
  }

  // A MariaDB GTID has two dashes too, but this shape only in a domain that looks like a year.
  constexpr int kLastYear = 9999;
  TimeScanner in(text, TimeScanner::HourDigits::kOne);
  const auto [year, month, day] = in.Date(kLastYear);
  std::int64_t micros = 0;
  if (in.Take('T') || in.Take(' ')) {
    micros = in.Clock(23);
    in.Take(' ');
    micros -= in.Offset();
  } else {
    in.Take('Z');
  }
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!in.finished() || !date.ok() || in.scale() > TimeScanner::kMicrosScale) return std::nullopt;
  return std::chrono::sys_days(date) + std::chrono::microseconds(micros);
}

/// after:FILE:POS@TIME.
std::optional<LastEvent> ParseLastEvent(std::string_view text) {
  constexpr std::string_view kPrefix = "after:";
  const std::size_t at = text.rfind('@');
  if (!text.starts_with(kPrefix) || at == std::string_view::npos) return std::nullopt;
  std::optional<LogPosition> position = ParseLogPosition(text.substr(kPrefix.size(), at - kPrefix.size()));
  const std::optional<Instant> time = ParseTime(text.substr(at + 1));
  if (!position || !time) return std::nullopt;
  return LastEvent{*std::move(position), *time};
}

}  // namespace

std::optional<LogPosition> ParseLogPosition(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view file = text.substr(0, colon);
  if (!file.contains('.') || FileNumber(file) == 0) return std::nullopt;
  const auto offset = colon == std::string_view::npos ? kFirstEventOffset
                                                      : ParseNumber<std::uint64_t>(text.substr(colon + 1));
  if (!offset) return std::nullopt;
  return LogPosition{std::string(file), std::max(*offset, kFirstEventOffset)};
}

Result<StartPoint> ParseStartPoint(std::string_view text) {
  text = TrimSpace(text);
  if (EqualsIgnoringCase(text, "snapshot")) return NamedStart::kSnapshot;
  if (EqualsIgnoringCase(text, "earliest")) return NamedStart::kEarliest;
  if (EqualsIgnoringCase(text, "latest")) return NamedStart::kLatest;
  if (const auto time = ParseTime(text)) return *time;
  if (auto gtids = GtidSet::Parse(text); gtids && !gtids->empty()) return std::move(*gtids);
  if (auto event = ParseLastEvent(text)) return std::move(*event);
  if (auto position = ParseLogPosition(text)) return std::move(*position);
  return Fail(ErrorKind::kConfig,
              "'{}' is not snapshot, earliest, latest, a position such as binlog.000042:157, a GTID set, "
              "or a time such as 2026-01-31T08:00:00Z",
              text);
}

}  // namespace levada::mysql
