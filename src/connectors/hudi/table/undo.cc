#include "connectors/hudi/table/undo.h"

#include <algorithm>
#include <ranges>

#include "base/log.h"
#include "connectors/hudi/format/log_block.h"
#include "connectors/hudi/table/cleaner.h"
#include "connectors/hudi/table/compactor.h"

namespace levada::hudi {
namespace {

bool IsPending(const Table& table, const std::string& time) {
  const Event* write = table.timeline.WriteAt(time);
  return write != nullptr && !write->completed();
}

/// A log that a crash cut short does not say whose it is. One that a commit names has been damaged since.
Result<void> CheckUnnamed(const Table& table, const Listing::DataFile& file) {
  const std::string name = file.name.Text();
  for (const Event& commit : table.timeline.Commits()) {
    if (std::ranges::contains(LEVADA_TRY(table.ReadCommit(commit)).files, name, &WriteStat::file)) {
      return Fail(ErrorKind::kBadData, "{} is damaged", table.PathOf(file.partition, name));
    }
  }
  return {};
}

/// Whether pending instants wrote all of `file`. If they wrote only some blocks, adds their times to
/// `undone`.
Result<bool> IsDead(const Table& table, const Listing::DataFile& file, std::vector<std::string>& undone) {
  const bool is_named_so = IsPending(table, file.name.time);
  if (!file.name.is_log() || table.layout.version > 6) return is_named_so;
  if (is_named_so && table.timeline.WriteAt(file.name.time)->action != Action::kCompaction) return true;

  std::vector<std::string> times;
  bool has_others = false;
  const auto log = LEVADA_TRY(table.storage().OpenToRead(table.PathOf(file.partition, file.name.Text())));
  for (const LogBlock& block : LEVADA_TRY(ListBlocks(*log))) {
    if (!IsPending(table, block.time)) {
      has_others = has_others || !block.time.empty();
    } else if (!std::ranges::contains(times, block.time)) {
      times.push_back(block.time);
    }
  }
  if (has_others) {
    undone.append_range(times);
    return false;
  }
  if (times.empty() && !file.name.is_own_log()) return false;
  if (times.empty()) LEVADA_TRY(CheckUnnamed(table, file));
  return true;
}

/// Durably removes what every pending write has written, which would count as committed once archival passed.
Result<NamesByPartition> RemoveDeadFiles(const Table& table, bool all_are_dead = false) {
  NamesByPartition dead;
  const Listing listing = LEVADA_TRY(Listing::Of(table.storage(), table.path()));
  const auto are_of_one_slice = [](const Listing::DataFile& a, const Listing::DataFile& b) {
    return a.partition == b.partition && a.name.file_id == b.name.file_id && a.name.time == b.name.time;
  };
  for (const auto slice : listing.files | std::views::chunk_by(are_of_one_slice)) {
    std::vector<std::string> undone;
    for (const Listing::DataFile& file : slice) {
      if (all_are_dead || LEVADA_TRY(IsDead(table, file, undone)))
        dead[file.partition].push_back(file.name.Text());
    }
    if (undone.empty()) continue;
    // On HDFS Hudi appends to a log, whose earlier blocks must stay.
    const FileName& last = slice.back().name;
    const FileName next{last.file_id, last.time, last.log_version + 1, "1-0-1"};
    LEVADA_TRY(table.storage().Replace(table.PathOf(slice.back().partition, next.Text()),
                                       RollbackLog(table.timeline.TimeAfter(), undone)));
  }
  LEVADA_TRY(RemoveFiles(table, dead));
  return dead;
}

Result<void> Forget(Table& table, const std::vector<Event>& events) {
  for (const Event& event : events)
    LEVADA_TRY(table.storage().RemoveTree(table.MetaPath(".temp/" + event.time)));
  LEVADA_TRY(table.timeline.Forget(events));
  return table.timeline.Sync();
}

/// Empty if a crash came before it was written.
Result<std::string> PlanOf(const Table& table, const Event& event) {
  const Event first = table.timeline.StatesOf(event).front();
  return first.state == State::kRequested ? table.timeline.Read(first) : "";
}

/// Whether a pending compaction must be carried out, since later logs may be named after it. Any other plan
/// can simply go, as it changes no row.
Result<bool> IsBinding(const Table& table, const Event& event) {
  if (event.action != Action::kCompaction) return false;
  const std::string plan = LEVADA_TRY(PlanOf(table, event));
  const auto is_later = [&](const Event& commit) { return commit.time > event.time; };
  return !plan.empty() && (!IsOwnPlan(plan) || std::ranges::any_of(table.timeline.Commits(), is_later));
}

Result<void> RecordRollbacks(Table& table, const std::vector<Event>& dead, const NamesByPartition& removed,
                             const std::string& latest) {
  for (const Event& event : dead | std::views::filter(&Event::writes)) {
    log::Info("rolled back the unfinished {} {} of {}", event.action, event.time, table.path());
    const std::string time = table.timeline.TimeAfter(latest);
    LEVADA_TRY(
        table.timeline.Complete(time, Action::kRollback, LEVADA_TRY(EncodeRollback(time, event, removed))));
  }
  return {};
}

}  // namespace

Result<void> Recover(Table& table, const std::string& decided) {
  std::vector<Event> dead;
  std::vector<std::string> compactions;
  for (const Event& event : std::vector(table.timeline.events())) {
    if (event.completed()) continue;
    if (event.action == Action::kClean && !LEVADA_TRY(PlanOf(table, event)).empty()) {
      LEVADA_TRY(FinishClean(table, event.time));
    } else if (event.writes() && event.time == decided && LEVADA_TRY(table.timeline.HasDraft(decided))) {
      log::Info("completing the commit {} of {}", decided, table.path());
      LEVADA_TRY(table.timeline.Publish(decided, event.action));
    } else if (LEVADA_TRY(IsBinding(table, event))) {
      compactions.push_back(event.time);
    } else {
      dead.push_back(event);
    }
  }

  // A draft may be a second name of a published commit, so none may be left to be written over.
  const std::string scratch = table.MetaPath(kScratchDirectory);
  for (const Storage::Entry& entry : LEVADA_TRY(table.storage().List(scratch))) {
    LEVADA_TRY(table.storage().Remove(Join(scratch, entry.name)));
  }

  if (!dead.empty() || !compactions.empty()) {
    const NamesByPartition removed = LEVADA_TRY(RemoveDeadFiles(table));
    const std::string latest = table.timeline.TimeAfter();
    LEVADA_TRY(Forget(table, dead));
    LEVADA_TRY(RecordRollbacks(table, dead, removed, latest));
  }
  LEVADA_TRY(table.storage().RemoveTree(table.MetaPath(".temp")));
  for (const std::string& time : compactions) {
    log::Info("carrying out the compaction {} of {}", time, table.path());
    LEVADA_TRY(table.Load());
    LEVADA_TRY(
        FinishCompaction(table, time).While("carrying out the compaction {} of {}", time, table.path()));
  }
  return {};
}

Result<void> RestoreTo(Table& table, const std::string& time) {
  std::vector<Event> undone;
  for (const Event& event : std::vector(table.timeline.events()) | std::views::reverse) {
    if (event.time <= time) break;
    if (event.action == Action::kSavepoint) LEVADA_TRY(table.timeline.Forget(event));
    if (!event.writes()) continue;
    if (event.completed()) LEVADA_TRY(table.timeline.Retract(event));
    undone.push_back(event);
  }
  if (undone.empty()) return {};

  const std::string now = table.timeline.TimeAfter();
  // A table that did not exist then also loses what its archived commits wrote.
  LEVADA_TRY(RemoveDeadFiles(table, table.layout.created > time));
  LEVADA_TRY(Forget(table, undone));
  return table.timeline.Complete(now, Action::kRestore, LEVADA_TRY(EncodeRestore(now, undone)));
}

}  // namespace levada::hudi
