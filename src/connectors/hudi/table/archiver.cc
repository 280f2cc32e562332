#include "connectors/hudi/table/archiver.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>

#include <algorithm>

#include "base/strings.h"
#include "connectors/hudi/format/history.h"
#include "connectors/hudi/format/log_block.h"
#include "connectors/hudi/store/arrow_calls.h"

namespace levada::hudi {
namespace {

/// Hudi's own defaults.
constexpr std::size_t kLeastKept = 20;
constexpr std::size_t kLeastMoved = 10;

constexpr std::string_view kPrefix = ".commits_.archive.";

/// The time of the oldest instant that must stay.
std::string Boundary(const Table& table, const std::vector<Event>& commits, const Retention& retention) {
  const std::optional<Event> retained = EarliestRetained(table, retention);
  if (!retained) return "";
  std::string boundary = std::min(retained->time, commits[commits.size() - kLeastKept].time);
  for (const Event& event : table.timeline.events()) {
    if (event.action == Action::kSavepoint) boundary = std::min(boundary, event.time);
  }
  // Only its commit says that a group was replaced, so its files would come back.
  for (const auto& [id, group] : table.groups) {
    if (!group.replaced_at.empty()) boundary = std::min(boundary, group.replaced_at);
  }
  return boundary;
}

Result<std::string> NextArchivePath(const Table& table) {
  int last = 0;
  for (const Storage::Entry& entry : LEVADA_TRY(table.storage().List(table.ArchiveDirectory()))) {
    if (!entry.name.starts_with(kPrefix)) continue;
    const std::string_view rest = std::string_view(entry.name).substr(kPrefix.size());
    last = std::max(last, ParseNumber<int>(rest.substr(0, rest.find('_'))).value_or(0));
  }
  return Join(table.ArchiveDirectory(), fmt::format("{}{}_1-0-1", kPrefix, last + 1));
}

/// The archive of table version 6.
Result<void> AddArchiveFile(const Table& table, const std::vector<Event>& events) {
  std::vector<std::string> datums;
  datums.reserve(events.size());
  for (const Event& event : events) {
    datums.push_back(LEVADA_TRY(EncodeArchived(event, LEVADA_TRY(table.timeline.Read(event)))
                                    .While("archiving {}", table.MetaPath(event.FileName()))));
  }
  const auto file = LEVADA_TRY_ARROW(arrow::io::BufferOutputStream::Create());
  LEVADA_TRY(
      WriteBlock(*file, BlockType::kAvro, events.back().time, ArchiveSchema(), AvroBlockContent(datums)));
  LEVADA_TRY(table.storage().MakeDirectory(table.ArchiveDirectory()));
  return table.storage().Replace(LEVADA_TRY(NextArchivePath(table)),
                                 std::string_view(*LEVADA_TRY_ARROW(file->Finish())));
}

}  // namespace

Result<void> Archive(Table& table, const Retention& retention) {
  const std::vector<Event> commits = table.timeline.Commits();
  // Until a commit of levada's repeats them, the schema and the checkpoint may be in an old one alone.
  if (commits.size() <= kLeastKept + kLeastMoved || table.layout.awaits_takeover()) return {};
  const std::string boundary = Boundary(table, commits, retention);
  if (commits[kLeastMoved - 1].time >= boundary) return {};

  std::vector<Event> moved;
  const std::vector<Event>& events = table.timeline.events();
  const auto newest_clean = std::ranges::find_last(events, Action::kClean, &Event::action).begin();
  for (auto event = events.begin(); event->time < boundary; ++event) {
    // The newest clean says how far back a restore can go. Hudi archives no restore.
    if (event == newest_clean || event->action == Action::kRestore) continue;
    moved.push_back(*event);
  }
  LEVADA_TRY(table.layout.version == 6
                 ? AddArchiveFile(table, moved)
                 : AddToHistory(table.storage(), table.ArchiveDirectory(), table.timeline, moved));
  // The oldest first: readers would take a gap for a write that failed.
  LEVADA_TRY(table.timeline.Forget(moved));
  return table.timeline.Sync();
}

}  // namespace levada::hudi
