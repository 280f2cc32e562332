#include "connectors/hudi/commands.h"

#include <algorithm>
#include <ranges>

#include "connectors/hudi/location.h"
#include "connectors/hudi/table/archiver.h"
#include "connectors/hudi/table/compactor.h"
#include "connectors/hudi/table/lake.h"

namespace levada::hudi::commands {
namespace {

struct Found {
  std::unique_ptr<Storage> storage;
  std::string path;
};

/// A table in a store is named by a URL, which may have that store's options.
Result<Found> Find(std::string_view table) {
  if (table.starts_with("hudi:")) table.remove_prefix(5);
  std::string path = LEVADA_TRY(WholePath(table));
  StorageOptions store;
  if (!IsLocal(path)) {
    const Url url = LEVADA_TRY(Url::Parse(fmt::format("hudi:{}", table)));
    path = LEVADA_TRY(WholePath(url.path));
    OptionSet options;
    store.Declare(options);
    store.DeclareLease(options);
    std::vector<Setting> settings;
    settings.reserve(url.query.size());
    for (const auto& [key, text] : url.query)
      settings.push_back({.key = key, .text = text, .place = {"the URL"}});
    Problems problems;
    options.Apply(settings, problems);
    if (!problems.empty()) return problems.errors().front();
  }
  return Found{std::make_unique<Storage>(LEVADA_TRY(store.StorageFor(path))), std::move(path)};
}

/// A table, and the others of its pipeline.
struct Opened {
  std::unique_ptr<Storage> storage;
  std::unique_ptr<Lake> lake;
  Table* table = nullptr;
};

Result<Opened> Open(const std::string& table) {
  auto [storage, path] = LEVADA_TRY(Find(table));
  Layout layout = LEVADA_TRY(Table::Peek(*storage, path));
  if (layout.awaits_takeover()) {
    LEVADA_TRY(Table::Vet(*storage, path, {}));
    layout.journal = fmt::format(".hoodie/{}/commands", kOwnDirectory);
  }
  Opened opened{std::move(storage)};
  opened.lake = LEVADA_TRY(Lake::Open(*opened.storage, ResolvePath(path, layout.journal)));
  opened.table = LEVADA_TRY(opened.lake->TableAt(path));
  return opened;
}

std::string Count(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Fails if anything but the pipeline changed rows after its commit at `time`, up to `last` or else until
/// now.
Result<void> CheckNoOtherWrote(const Lake& lake, const Lake::Checkpoints& history, const std::string& time,
                               const std::string& last) {
  for (const auto& [path, table] : lake.tables()) {
    for (const Event& commit : table->timeline.Commits()) {
      if (commit.time <= time || (!last.empty() && commit.time > last) || history.contains(commit.time))
        continue;
      if (LEVADA_TRY(table->ReadCommit(commit)).is_service()) continue;
      return Fail(ErrorKind::kConfig,
                  "another writer made the commit {} of {}, which going back to {} would undo", commit.time,
                  path, time)
          .Hint("if that is meant, name the pipeline's own commit, as in `levada hudi restore TABLE {}`",
                time);
    }
  }
  return {};
}

/// The pipeline's commit whose rows the table had at `instant`, which must be one of its own commits.
Result<std::string> PipelineCommitAt(const Opened& opened, const Lake::Checkpoints& history,
                                     const std::string& instant) {
  const bool known = instant.empty() || history.contains(instant) ||
                     std::ranges::contains(opened.table->timeline.Commits(), instant, &Event::time);
  const auto after = instant.empty() ? history.end() : history.upper_bound(instant);
  if (!known || after == history.begin()) {
    return Fail(ErrorKind::kConfig, "{} has no commit {}", opened.table->path(),
                instant.empty() ? "of levada's" : instant)
        .Hint("`levada hudi timeline` lists its commits");
  }
  LEVADA_TRY(CheckNoOtherWrote(*opened.lake, history, std::prev(after)->first, instant));
  return std::prev(after)->first;
}

/// The table's newest commit up to `time`. Empty if it has none, or that is archived.
std::string CommitUpTo(const Table& table, const std::string& time) {
  std::string newest;
  for (const Event& commit : table.timeline.Commits()) {
    if (commit.time <= time) newest = commit.time;
  }
  return newest;
}

bool HasSavepoint(const Table& table, const std::string& time) {
  return std::ranges::contains(table.timeline.events(), Event{time, Action::kSavepoint, State::kCompleted});
}

/// Fails unless every table still has the files that it had at `time`.
Result<void> CheckKept(const Lake& lake, const std::string& time) {
  for (const auto& [path, table] : lake.tables()) {
    const std::string commit = CommitUpTo(*table, time);
    if (!table->fields || table->layout.created > time || HasSavepoint(*table, commit)) continue;
    bool kept = !commit.empty();
    for (const Event& event : table->timeline.events()) {
      if (event.action != Action::kClean || event.time < time) continue;
      kept = kept && LEVADA_TRY(DecodeEarliestRetained(LEVADA_TRY(table->timeline.Read(event)))) <= commit;
    }
    if (!kept) {
      return Fail(ErrorKind::kFailed, "{} no longer has the files that it had at {}", path, time)
          .Hint("choose a later commit, or one that has a savepoint");
    }
  }
  return {};
}

Result<std::string> GoBack(const Opened& opened, const Lake::Checkpoints& history, const std::string& time) {
  LEVADA_TRY(CheckKept(*opened.lake, time));
  LEVADA_TRY(opened.lake->Restore(time, history.at(time)));
  return fmt::format("took {} and the source's position back to {}\n",
                     Count(opened.lake->tables().size(), "table"), time);
}

Result<std::string> DescribeCommit(const Timeline& timeline, const Event& event) {
  const CommitMetadata commit = LEVADA_TRY(DecodeCommit(LEVADA_TRY(timeline.Read(event))));
  WriteStat sum;
  for (const WriteStat& file : commit.files) {
    sum.inserts += file.inserts;
    sum.updates += file.updates;
    sum.deletes += file.deletes;
  }
  return fmt::format("  {}: {}, {}, {}, {}", commit.operation, Count(commit.files.size(), "file"),
                     Count(sum.inserts, "insert"), Count(sum.updates, "update"),
                     Count(sum.deletes, "delete"));
}

}  // namespace

Result<std::string> ShowTimeline(const std::string& table) {
  auto [storage, path] = LEVADA_TRY(Find(table));
  const Timeline timeline = LEVADA_TRY(Table::ReadTimeline(*storage, path));
  std::string text;
  for (const Event& event : timeline.events()) {
    text += fmt::format("{}  {:13}  {}", event.time, format_as(event.action), event.state);
    // A running pipeline may have archived it since.
    if (event.writes() && event.completed()) text += DescribeCommit(timeline, event).value_or("");
    text += '\n';
  }
  return text;
}

Result<std::string> CompactAll(const std::string& table) {
  const Opened opened = LEVADA_TRY(Open(table));
  const std::size_t groups = LEVADA_TRY(Compact(*opened.table, 0, Compression::kSnappy));
  return fmt::format("compacted {}\n", Count(groups, "file group"));
}

Result<std::string> CleanAndArchive(const std::string& table, std::int64_t kept_commits) {
  const Opened opened = LEVADA_TRY(Open(table));
  const std::size_t files = LEVADA_TRY(Clean(*opened.table, {kept_commits}));
  LEVADA_TRY(Archive(*opened.table, {kept_commits}));
  return fmt::format("removed {}\n", Count(files, "file"));
}

Result<std::string> Savepoint(const std::string& table, const std::string& instant) {
  const Opened opened = LEVADA_TRY(Open(table));
  const std::string time = LEVADA_TRY(PipelineCommitAt(opened, LEVADA_TRY(opened.lake->History()), instant));
  LEVADA_TRY(CheckKept(*opened.lake, time));
  for (const auto& [path, each] : opened.lake->tables()) {
    const std::string commit = CommitUpTo(*each, time);
    if (commit.empty() || HasSavepoint(*each, commit)) continue;
    NamesByPartition files;
    for (const auto& [id, group] : each->groups) {
      if (const Slice* slice = group.SliceAt(commit)) files[group.partition].append_range(slice->Files());
    }
    LEVADA_TRY(each->timeline.Complete(commit, Action::kSavepoint, LEVADA_TRY(EncodeSavepoint(files))));
  }
  return fmt::format("saved {} at {}\n", Count(opened.lake->tables().size(), "table"), time);
}

Result<std::string> RemoveSavepoint(const std::string& table, const std::string& instant) {
  const Opened opened = LEVADA_TRY(Open(table));
  const std::string time = LEVADA_TRY(PipelineCommitAt(opened, LEVADA_TRY(opened.lake->History()), instant));
  std::size_t removed = 0;
  for (const auto& [path, each] : opened.lake->tables()) {
    const std::string commit = CommitUpTo(*each, time);
    if (!HasSavepoint(*each, commit)) continue;
    LEVADA_TRY(each->timeline.Forget({commit, Action::kSavepoint}));
    ++removed;
  }
  if (removed == 0) return Fail(ErrorKind::kConfig, "there is no savepoint at {}", time);
  return fmt::format("removed the savepoint of {} at {}\n", Count(removed, "table"), time);
}

Result<std::string> Rollback(const std::string& table, const std::string& instant) {
  const Opened opened = LEVADA_TRY(Open(table));
  const Lake::Checkpoints history = LEVADA_TRY(opened.lake->History());
  const std::string time = LEVADA_TRY(PipelineCommitAt(opened, history, instant));
  const auto undone = history.lower_bound(instant.empty() ? time : instant);
  if (undone == history.begin()) {
    return Fail(ErrorKind::kFailed, "the timeline has no commit before {} to go back to", time);
  }
  LEVADA_TRY(CheckNoOtherWrote(*opened.lake, history, std::prev(undone)->first, instant));
  return GoBack(opened, history, std::prev(undone)->first);
}

Result<std::string> Restore(const std::string& table, const std::string& instant) {
  const Opened opened = LEVADA_TRY(Open(table));
  std::string wanted = instant;
  for (const auto& [path, each] : opened.lake->tables()) {
    for (const Event& event : each->timeline.events()) {
      if (instant.empty() && event.action == Action::kSavepoint) wanted = std::max(wanted, event.time);
    }
  }
  if (wanted.empty()) {
    return Fail(ErrorKind::kConfig, "{} has no savepoint", opened.table->path()).Hint("name a commit");
  }
  const Lake::Checkpoints history = LEVADA_TRY(opened.lake->History());
  return GoBack(opened, history, LEVADA_TRY(PipelineCommitAt(opened, history, wanted)));
}

}  // namespace levada::hudi::commands
