#include "connectors/hudi/table/lake.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "connectors/hudi/store/parallel.h"
#include "connectors/hudi/table/revoke.h"
#include "connectors/hudi/table/undo.h"

namespace levada::hudi {
namespace {

void NoteDropped(const Table& table, const std::string& key, Intent& intent) {
  if (table.layout.source_dropped) {
    intent.dropped.insert(key);
  } else {
    intent.dropped.erase(key);
  }
}

/// Adds the commits to `table` of the pipeline whose journal is `journal`.
Result<void> AddHistory(const Table& table, const Journal& journal, Lake::Checkpoints& history) {
  for (const Event& commit : table.timeline.Commits()) {
    Extra extra = LEVADA_TRY(table.ReadCommit(commit)).extra;
    if (extra[kTimeKey] != commit.time) continue;
    const Layout layout = LEVADA_TRY(DecodeLayout(extra[kLayoutKey]));
    if (layout.journal == RelativePath(table.path(), journal.directory()))
      history[commit.time] = std::move(extra[kCheckpointKey]);
  }
  return {};
}

Result<std::optional<Checkpoint>> Decoded(const Journal& journal, const std::string& checkpoint) {
  if (checkpoint.empty()) return std::nullopt;
  return std::optional(LEVADA_TRY(journal.Decode(checkpoint)));
}

Error Gone(const std::string& path) {
  return Fail(ErrorKind::kConfig, "the table {} is gone, and the source has moved past its rows", path)
      .Hint("put it back, or remove the pipeline's other tables too to start over");
}

Error LostCommit(const std::string& path, const std::string& time) {
  return Fail(ErrorKind::kConfig, "{} has lost the commit {}, which the other tables still have", path, time)
      .Hint("remove the pipeline's tables to start over");
}

}  // namespace

Result<std::unique_ptr<Lake>> Lake::Open(const Storage& storage, std::string journal_directory, Terms terms) {
  std::unique_ptr<Lake> lake(
      new Lake(storage, LEVADA_TRY(Journal::Open(storage, std::move(journal_directory)))));
  lake->terms_ = terms;
  LEVADA_TRY(lake->OpenKnownTables());
  if (lake->journal_.intent().restoring) LEVADA_TRY(lake->FinishRestore());
  LEVADA_TRY(lake->CheckForLostCommits());
  lake->overwritten_ = lake->journal_.intent().overwritten;
  return lake;
}

Result<Table*> Lake::OpenTable(const std::string& path) {
  std::unique_ptr<Table> table = LEVADA_TRY(Table::Open(*storage_, path, terms_));
  const Intent& intent = journal_.intent();
  const auto known = intent.tables.find(KeyOf(*table));
  const std::string decided = known == intent.tables.end() ? "" : known->second;
  const bool had_drafts = LEVADA_TRY(RevokeUnfinished(*table, decided));
  if (had_drafts) table = LEVADA_TRY(Table::Open(*storage_, path, terms_));
  if (intent.restoring) LEVADA_TRY(RestoreTo(*table, intent.time));
  LEVADA_TRY(Recover(*table, decided));
  if (had_drafts) LEVADA_TRY(RemoveSecondName(*table, decided));
  LEVADA_TRY(table->Load());
  return (tables_[path] = std::move(table)).get();
}

Result<void> Lake::OpenKnownTables() {
  std::vector<std::string> missing;
  Intent pruned = journal_.intent();
  for (const auto& [key, time] : journal_.intent().tables) {
    const std::string path = ResolvePath(journal_.directory(), key);
    if (LEVADA_TRY(storage_->Exists(path + "/.hoodie"))) {
      LEVADA_TRY(OpenTable(path));
    } else if (pruned.dropped.erase(key) != 0) {
      pruned.tables.erase(key);
      pruned.earliest = std::max(pruned.earliest, time);
    } else if (!time.empty()) {
      missing.push_back(path);
    }
  }
  if (missing.empty() && pruned.dropped == journal_.intent().dropped) return {};
  if (missing.empty() && !tables_.empty()) return journal_.Save(std::move(pruned));
  if (!tables_.empty()) return Gone(missing[0]);
  log::Info("the pipeline's tables are gone, so it starts over");
  return journal_.Save({});
}

Result<void> Lake::CheckForLostCommits() {
  for (const auto& [key, time] : Intent(journal_.intent()).tables) {
    const std::string path = ResolvePath(journal_.directory(), key);
    if (time.empty() || tables_.at(path)->timeline.IsCommitted(time)) continue;
    if (tables_.size() > 1) return LostCommit(path, time);
    // A table that is alone can simply go on from its own newest commit.
    const Checkpoints history = LEVADA_TRY(History());
    if (history.empty()) return journal_.Save({});
    const auto& [newest, checkpoint] = *history.rbegin();
    return journal_.Save({.checkpoint = checkpoint, .time = newest, .tables = {{key, newest}}});
  }
  return {};
}

Result<std::optional<Checkpoint>> Lake::Position() const {
  return Decoded(journal_, journal_.intent().checkpoint);
}

Result<std::optional<Checkpoint>> Lake::Peek(const Storage& storage, const Journal& journal) {
  const Intent& intent = journal.intent();
  std::map<std::string, std::string> present;
  std::string missing;
  for (const auto& [key, time] : intent.tables) {
    const std::string path = ResolvePath(journal.directory(), key);
    if (LEVADA_TRY(storage.Exists(path + "/.hoodie"))) {
      present[path] = time;
    } else if (!time.empty() && !intent.dropped.contains(key)) {
      missing = path;
    }
  }
  if (present.empty() && (!missing.empty() || !intent.dropped.empty())) return std::nullopt;
  if (!missing.empty()) return Gone(missing);

  for (const auto& [path, time] : present) {
    if (time.empty() || intent.restoring) continue;
    const Timeline timeline = LEVADA_TRY(Table::ReadTimeline(storage, path));
    if (timeline.IsCommitted(time) || LEVADA_TRY(timeline.HasDraft(time))) continue;
    // Its writer may have published the draft since.
    const std::unique_ptr<Table> table = LEVADA_TRY(Table::OpenToRead(storage, path));
    if (table->timeline.IsCommitted(time)) continue;
    if (present.size() > 1) return LostCommit(path, time);
    Checkpoints history;
    LEVADA_TRY(AddHistory(*table, journal, history));
    return Decoded(journal, history.empty() ? "" : history.rbegin()->second);
  }
  return Decoded(journal, intent.checkpoint);
}

Result<Table*> Lake::TableAt(const std::string& path) {
  if (const auto open = tables_.find(path); open != tables_.end()) return open->second.get();
  Table* table = LEVADA_TRY(OpenTable(path));
  if (!table->fields) return table;
  if (table->layout.journal == JournalFrom(*table) && !table->timeline.Commits().empty()) {
    return Fail(ErrorKind::kConfig, "this pipeline wrote {}, but its journal {} does not say so", path,
                journal_.directory())
        .Hint("put the journal back, or remove the table to start over");
  }
  if (table->layout.mirrors) {
    return Fail(ErrorKind::kConfig, "{} mirrors {} for another pipeline", path, table->layout.source)
        .Hint("run that pipeline, with its name or both its endpoints, or choose another path");
  }
  return table;
}

/// Later than all that any table has, so that a restore can cut them all at one time.
std::string Lake::NextTime() const {
  const std::string& last = journal_.intent().time;
  std::string time = last;
  for (const auto& [path, table] : tables_) time = std::max(time, table->timeline.TimeAfter(last));
  return time;
}

Result<void> Lake::Commit(std::span<TableCommit> commits, const Checkpoint& checkpoint) {
  const std::string reserved = std::exchange(reserved_time_, "");
  Intent intent = journal_.intent();
  intent.checkpoint = LEVADA_TRY(journal_.Encode(checkpoint));
  intent.overwritten = overwritten_;
  if (commits.empty()) return journal_.Save(std::move(intent));

  intent.time = reserved.empty() ? NextTime() : reserved;
  const Extra extra{{kCheckpointKey, intent.checkpoint}, {kTimeKey, intent.time}};
  Tasks publications;
  for (TableCommit& commit : commits) {
    commit.time = intent.tables[KeyOf(*commit.table)] = intent.time;
    NoteDropped(*commit.table, KeyOf(*commit.table), intent);
    commit.table->carried = extra;
    if (commit.table->timeline.Commits().empty()) commit.table->layout.created = intent.time;
    commit.table->layout.journal = JournalFrom(*commit.table);
    publications.emplace_back([&] { return Publish(commit); });
  }

  LEVADA_TRY(Prepare(commits));
  LEVADA_TRY(journal_.Save(std::move(intent)));
  LEVADA_TRY(RunWaiting(publications));

  if (!journal_.wants_sweep()) return {};
  return journal_.Sweep(LEVADA_TRY(History()));
}

Result<void> Lake::EndLoad() {
  Intent intent = journal_.intent();
  if (intent.overwritten.empty()) return {};
  intent.overwritten.clear();
  overwritten_.clear();
  return journal_.Save(std::move(intent));
}

Result<Lake::Checkpoints> Lake::History() const {
  Checkpoints history;
  for (const auto& [path, table] : tables_) LEVADA_TRY(AddHistory(*table, journal_, history));
  return history;
}

Result<void> Lake::Restore(const std::string& time, const std::string& checkpoint) {
  Intent intent = journal_.intent();
  if (time < intent.earliest) {
    return Fail(ErrorKind::kFailed, "a table that the source still had at {} has been removed since", time)
        .Hint("choose a commit from {} on", intent.earliest);
  }
  intent.checkpoint = checkpoint;
  intent.time = time;
  intent.restoring = true;
  LEVADA_TRY(journal_.Decode(intent.checkpoint));  // Its blobs must still be there.
  LEVADA_TRY(journal_.Save(std::move(intent)));
  for (const auto& [path, table] : tables_) {
    LEVADA_TRY(RestoreTo(*table, time));
    LEVADA_TRY(table->Load());
  }
  return FinishRestore();
}

Result<void> Lake::FinishRestore() {
  Intent intent = journal_.intent();
  intent.restoring = false;
  for (const auto& [path, table] : tables_) {
    const std::vector<Event> commits = table->timeline.Commits();
    intent.tables[KeyOf(*table)] = commits.empty() ? "" : commits.back().time;
    NoteDropped(*table, KeyOf(*table), intent);
  }
  return journal_.Save(std::move(intent));
}

}  // namespace levada::hudi
