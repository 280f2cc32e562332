#include "connectors/mysql/standing.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "connectors/mysql/binlog/event_reader.h"
#include "connectors/mysql/binlog/server_log.h"
#include "databases/mysql/rows/table_map.h"

namespace levada::mysql {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostTablesNamed = 5;
constexpr std::size_t kRehearsalMemory = 64 << 20;

/// Past this much of other tables' changes, the first of those stands for the first that matters.
constexpr std::uint64_t kMostBytesSearched = 64 << 20;

constexpr std::size_t kTableIdAndFlagsBytes = 8;

bool OpensTransaction(EventType type) {
  using enum EventType;
  return type == kGtid || type == kAnonymousGtid || type == kTaggedGtid || type == kMariaDbGtid;
}

bool IsStatement(const Event& event, std::string_view text) {
  return event.type == EventType::kQuery && event.body.ends_with(text);
}

Result<bool> Matters(const Event& event, const TableFilter& filter) {
  if (event.type == EventType::kTableMap) {
    const std::string_view map = event.body.substr(std::min(kTableIdAndFlagsBytes, event.body.size()));
    return filter.Matches(LEVADA_TRY(TableMap::ParseName(map)));
  }
  const bool is_statement = event.type == EventType::kQuery || event.type == EventType::kCompressedQuery;
  return is_statement && !IsStatement(event, "BEGIN") && !IsStatement(event, "COMMIT");
}

struct Opening {
  LogPoint point;
  Instant time;
};

/// Of the first transaction that waits, and of the first that matters. Nothing if none does.
Result<std::optional<std::pair<Opening, Opening>>> FindWaiting(const LogView& log,
                                                               const TableFilter& filter) {
  EventReader reader(log.feed);
  std::optional<Opening> first;
  Opening last;
  // All the events of a compressed transaction are at its end.
  for (bool has_begun = false; has_begun || reader.point() < log.ends.back().point();) {
    const Event* event = LEVADA_TRY(reader.Next());
    if (event == nullptr && !LEVADA_TRY(log.feed.Wait(1s, -1))) break;
    if (event == nullptr || reader.point() <= log.after) continue;
    if (OpensTransaction(event->type)) {
      last = {{reader.point().file, event->offset}, Instant(std::chrono::seconds(event->time))};
      if (!first) first = last;
      if (BytesAfter(first->point, log.ends) - BytesAfter(last.point, log.ends) > kMostBytesSearched)
        return std::pair(*first, *first);
    }
    if (first && LEVADA_TRY(Matters(*event, filter))) return std::pair(*first, last);
    if (event->type == EventType::kQuery || event->type == EventType::kXid)
      has_begun = IsStatement(*event, "BEGIN");
  }
  return std::nullopt;
}

}  // namespace

Standing StandingAt(const Bookmark& bookmark) {
  const StreamPosition& position = bookmark.position;
  Standing standing;
  standing.positions.emplace_back("binlog",
                                  format_as(LogPosition{*position.file.name, position.point.offset}));
  if (!position.gtids.empty()) standing.positions.emplace_back("gtids", position.gtids.ToString());
  if (const std::span<const TableName> left = bookmark.copy.remaining(); !left.empty()) {
    const std::size_t unnamed = left.size() - std::min(left.size(), kMostTablesNamed);
    standing.positions.emplace_back("to copy",
                                    fmt::format("{}{}", fmt::join(left.first(left.size() - unnamed), ", "),
                                                unnamed == 0 ? "" : fmt::format(" and {} more", unnamed)));
  }
  return standing;
}

Result<void> MeasureBacklog(const LogView& log, const TableFilter& filter, Standing& standing) {
  const auto waiting = LEVADA_TRY(FindWaiting(log, filter));
  standing.backlog = {waiting ? BytesAfter(waiting->first.point, log.ends) : 0, Backlog::Unit::kBytes};
  standing.lag = 0ms;
  if (waiting && waiting->second.time < log.now)
    standing.lag = std::chrono::floor<std::chrono::seconds>(log.now - waiting->second.time);
  return {};
}

Result<Checkpoint> Rehearse(Source& source, std::optional<Checkpoint> resume_from) {
  std::optional<Checkpoint> first;
  const Result<void> read = source.Read({.resume_from = std::move(resume_from),
                                         .once = true,
                                         .memory = kRehearsalMemory,
                                         .spill_directory = std::filesystem::temp_directory_path(),
                                         .emit = [&](Parcel parcel) -> Result<void> {
                                           if (!first && parcel.checkpoint) first = parcel.checkpoint();
                                           return Stopped();
                                         }});
  if (first) return *std::move(first);
  LEVADA_TRY(read);
  return Fail(ErrorKind::kFailed, "the binlog ends before its start");
}

Result<std::string> SayStart(const Result<Checkpoint>& start, bool resumes) {
  const Standing standing = StandingAt(LEVADA_TRY(Bookmark::FromCheckpoint(LEVADA_TRY(start))));
  return fmt::format("a run {} {}", resumes ? "goes on from" : "would begin at",
                     standing.positions.front().second);
}

}  // namespace levada::mysql
