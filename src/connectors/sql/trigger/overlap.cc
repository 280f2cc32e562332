#include "connectors/sql/trigger/overlap.h"

#include <set>
#include <utility>

#include "connectors/sql/trigger/log_table.h"
#include "connectors/sql/trigger/phrases.h"

namespace levada::sql::trigger {
namespace {

/// An update's two entries may have one id.
using EntryKey = std::pair<std::int64_t, Event>;

/// Those of `entries` whose key is that of a row after `place`. The table's own columns are compared, since a
/// log's may be ordered otherwise. So the entries of a row that is gone are never among them.
Result<std::set<EntryKey>> EntriesAhead(Session& snapshot, const Capture& capture, const KeyPlace& place,
                                        std::span<const LogEntry> entries) {
  std::set<EntryKey> ahead;
  if (place.empty()) {
    for (const LogEntry& entry : entries) ahead.emplace(entry.id, entry.event);
    return ahead;
  }
  const Engine engine = snapshot.engine();
  const Names key = KeyNames(*capture.table.schema);
  const std::string is_after = LEVADA_TRY(KeyIsAfter(engine, *capture.table.schema, place));
  const std::string these = Design::Of(engine).Entries(
      capture, fmt::format("levada_id BETWEEN {} AND {}", entries.front().id, entries.back().id));
  const std::vector<TextRow> rows = LEVADA_TRY(snapshot.Query(fmt::format(
      "SELECT levada_id, levada_op FROM ({}) AS l WHERE EXISTS (SELECT 1 FROM {} AS s WHERE {} AND {})",
      these, capture.table.from, Matching(engine, "s", key, "l", key), is_after)));
  for (const TextRow& row : rows) ahead.emplace(NumberIn(row, 0), EventIn(row, 1));
  return ahead;
}

/// An update that moves a row across the copy's place leaves the half that is behind it.
LogTable::Edits EditsFor(std::span<const LogEntry> entries, const std::set<EntryKey>& ahead) {
  const auto is_ahead = [&](std::size_t at) { return ahead.contains({entries[at].id, entries[at].event}); };
  LogTable::Edits edits;
  for (std::size_t at = 0; at < entries.size(); ++at) {
    if (is_ahead(at)) edits.dropped[entries[at].event].push_back(entries[at].id);
    if (at == 0 || entries[at - 1].event != Event::kBefore || entries[at].event != Event::kAfter) continue;
    if (is_ahead(at) && !is_ahead(at - 1)) edits.now_deletes.push_back(entries[at - 1].id);
    if (is_ahead(at - 1) && !is_ahead(at)) edits.now_inserts.push_back(entries[at].id);
  }
  return edits;
}

}  // namespace

Result<void> DropOverlap(Session& snapshot, const Capture& capture, const KeyPlace& place,
                         const Settings& settings, std::int64_t owner, const std::stop_token& stop) {
  const LogTable log(snapshot, capture.log, owner);
  // A TRUNCATE that follows the copy takes its rows away, and the entries must bring them back.
  if (!place.empty() && LEVADA_TRY(log.HasTruncate())) return {};
  std::unique_ptr<Session> editor;
  LogTable::Page page{.is_cut = true};
  while (page.is_cut) {
    page =
        LEVADA_TRY(log.Peek("0", LogTable::kMostEntries, page.entries.empty() ? 0 : page.entries.back().id));
    if (page.entries.empty()) break;
    const std::set<EntryKey> ahead = LEVADA_TRY(EntriesAhead(snapshot, capture, place, page.entries));
    if (!editor) {
      editor = LEVADA_TRY(settings.subject.database->Connect(stop));
      LEVADA_TRY(AvoidGapLocks(*editor));
    }
    LEVADA_TRY(LogTable(*editor, capture.log, owner).Edit(EditsFor(page.entries, ahead)));
  }
  return log.FreePlanner();
}

}  // namespace levada::sql::trigger
