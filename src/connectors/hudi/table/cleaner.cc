#include "connectors/hudi/table/cleaner.h"

#include <algorithm>

#include "connectors/hudi/store/parallel.h"

namespace levada::hudi {
namespace {

Result<void> CarryOut(Table& table, const std::string& time, const Cleaning& cleaning) {
  LEVADA_TRY(RemoveFiles(table, cleaning.files));
  return table.timeline.Complete(time, Action::kClean, LEVADA_TRY(EncodeClean(cleaning, time)));
}

}  // namespace

std::optional<Event> EarliestRetained(const Table& table, const Retention& retention) {
  const std::vector<Event> commits = table.timeline.Commits();
  if (std::ssize(commits) < retention.commits) return std::nullopt;
  const std::string since = table.timeline.TimeAt(std::chrono::system_clock::now() - retention.age);
  auto earliest = commits.end() - retention.commits;
  while (retention.age.count() > 0 && earliest != commits.begin() && earliest->time > since) --earliest;
  return *earliest;
}

Result<std::size_t> Clean(Table& table, const Retention& retention) {
  const std::optional<Event> earliest = EarliestRetained(table, retention);
  if (!earliest) return 0;
  std::vector<std::string> kept_times{earliest->time};
  for (const Event& event : table.timeline.events()) {
    if (event.action == Action::kSavepoint) kept_times.push_back(event.time);
  }

  Cleaning cleaning{*earliest, table.timeline.Commits().back().time};
  std::size_t count = 0;
  for (auto& [id, group] : table.groups) {
    std::vector<Slice> kept;
    if (group.replaced_at.empty() && group.slices.size() < 2) continue;
    for (const Slice& slice : group.slices) {
      const auto shows_it = [&](const std::string& time) { return group.SliceAt(time) == &slice; };
      if (slice.time > earliest->time || std::ranges::any_of(kept_times, shows_it)) {
        kept.push_back(slice);
      } else {
        const std::vector<std::string> files = slice.Files();
        cleaning.files[group.partition].append_range(files);
        count += files.size();
      }
    }
    group.slices = std::move(kept);
  }
  if (count == 0) return 0;
  std::erase_if(table.groups, [](const auto& entry) { return entry.second.slices.empty(); });

  const std::string time = table.timeline.TimeAfter();
  LEVADA_TRY(table.timeline.Begin(time, Action::kClean, LEVADA_TRY(EncodeCleanPlan(cleaning, table.path()))));
  LEVADA_TRY(CarryOut(table, time, cleaning));
  return count;
}

Result<void> FinishClean(Table& table, const std::string& time) {
  const Event requested{time, Action::kClean, State::kRequested};
  const Cleaning cleaning =
      LEVADA_TRY(DecodeCleanPlan(LEVADA_TRY(table.timeline.Read(requested)))
                     .While("reading {}", Join(table.timeline.directory(), requested.FileName())));
  return CarryOut(table, time, cleaning);
}

Result<void> RemoveFiles(const Table& table, const NamesByPartition& files) {
  Tasks tasks;
  for (const auto& entry : files) {
    tasks.emplace_back([&]() -> Result<void> {
      const auto& [partition, names] = entry;
      std::vector<std::string> paths;
      paths.reserve(names.size());
      for (const std::string& name : names) paths.push_back(table.PathOf(partition, name));
      LEVADA_TRY(table.storage().RemoveAll(paths));
      return table.storage().Sync(Join(table.path(), partition));
    });
  }
  return RunWaiting(tasks);
}

}  // namespace levada::hudi
