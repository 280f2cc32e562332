#include "connectors/hudi/read/changes.h"

#include <arrow/array/array_binary.h>
#include <arrow/type.h>

#include <algorithm>
#include <set>

#include "connectors/hudi/table/key_table.h"

namespace levada::hudi {
namespace {

bool Always(const Rows& /*rows*/, std::size_t /*row*/) { return true; }

/// A table service moves rows, and changes none.
bool IsService(const CommitMetadata& commit) {
  return commit.operation == "COMPACT" || commit.operation == "LOG_COMPACT" || commit.operation == "CLUSTER";
}

bool Deletes(const CommitMetadata& commit) {
  return !commit.replaced.empty() ||
         std::ranges::any_of(commit.files, [](const WriteStat& file) { return file.deletes > 0; });
}

}  // namespace

ChangeReader::ChangeReader(const Table& table, Visitor visit) : table_(table), visit_(std::move(visit)) {
  for (const auto& [id, group] : table.groups) groups_[Join(group.partition, group.id)] = &group;
}

const FileGroup* ChangeReader::Find(const std::string& partition, const std::string& file_id) const {
  const auto found = groups_.find(Join(partition, file_id));
  return found == groups_.end() ? nullptr : found->second;
}

Layers ChangeReader::LayersAt(const FileGroup& group, const Position& position) const {
  return Layers::AsOf(table_, group, [this, &position](std::string_view time) {
    return position.Has(time) && table_.timeline.IsCommitted(time);
  });
}

template <typename IsWanted>
Result<void> ChangeReader::Give(Op op, const FileGroup& group, const Position& position,
                                const IsWanted& is_wanted) const {
  const Layers layers = LayersAt(group, position);
  const RowShape::Place place{group.partition, layers.log_paths.empty()
                                                   ? layers.base_path.substr(layers.base_path.rfind('/') + 1)
                                                   : group.id};
  return Merge(table_.storage(), layers, {table_.fields, true}, [&](const Rows& rows) -> Result<void> {
    std::vector<bool> wanted(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) wanted[row] = is_wanted(rows, row);
    return visit_(op, LEVADA_TRY(rows.Filter(wanted)), place);
  });
}

Result<void> ChangeReader::Copy(Position& position, const std::function<Result<void>()>& done) const {
  for (const Event& later : position.Unread(table_.timeline)) {
    LEVADA_TRY(RequireSuperseded(later, LEVADA_TRY(table_.ReadCommit(later)), position));
  }
  for (auto next = groups_.upper_bound(*position.copied); next != groups_.end(); ++next) {
    LEVADA_TRY(Give(Op::kRead, *next->second, position, Always));
    position.copied = next->first;
    if (std::next(next) != groups_.end()) LEVADA_TRY(done());
  }
  position.copied.reset();
  return done();
}

Result<void> ChangeReader::ReadCommit(const Position& before, const Event& event, bool with_deletes) const {
  const CommitMetadata commit = LEVADA_TRY(table_.ReadCommit(event));
  if (IsService(commit)) return {};
  Position after = before;
  after.Add(event, table_.timeline);
  LEVADA_TRY(RequireWritten(event, commit, after));
  if (with_deletes && Deletes(commit)) {
    LEVADA_TRY(RequireSuperseded(event, commit, before));
    LEVADA_TRY(GiveDeleted(commit, before, after));
  }
  const auto is_new = [&](const Rows& rows, std::size_t row) {
    return static_cast<const arrow::StringArray&>(*rows.commit_times).GetView(row) == event.time;
  };
  std::set<const FileGroup*> done;
  for (const WriteStat& file : commit.files) {
    const FileGroup* group = Find(file.partition, file.file_id);
    if (done.insert(group).second) LEVADA_TRY(Give(Op::kRead, *group, after, is_new));
  }
  return {};
}

Result<void> ChangeReader::GiveDeleted(const CommitMetadata& commit, const Position& before,
                                       const Position& after) const {
  std::set<const FileGroup*> done;
  for (const auto& [partition, file_ids] : commit.replaced) {
    for (const std::string& file_id : file_ids) {
      const FileGroup* group = Find(partition, file_id);
      if (done.insert(group).second) LEVADA_TRY(Give(Op::kDelete, *group, before, Always));
    }
  }
  for (const WriteStat& file : commit.files) {
    const FileGroup* group = Find(file.partition, file.file_id);
    if (file.deletes == 0 || !done.insert(group).second) continue;
    KeyTable left;
    const Projection only_keys{arrow::schema(arrow::FieldVector())};
    LEVADA_TRY(Merge(table_.storage(), LayersAt(*group, after), only_keys, [&](const Rows& rows) {
      for (std::size_t row = 0; row < rows.size(); ++row) left.Insert(KeyHash::Of(rows.keys->GetView(row)));
      return Result<void>();
    }));
    LEVADA_TRY(Give(Op::kDelete, *group, before, [&](const Rows& rows, std::size_t row) {
      return left.Find(KeyHash::Of(rows.keys->GetView(row))) == nullptr;
    }));
  }
  return {};
}

Result<void> ChangeReader::RequireWritten(const Event& event, const CommitMetadata& commit,
                                          const Position& after) const {
  for (const WriteStat& file : commit.files) {
    const FileGroup* group = Find(file.partition, file.file_id);
    // A log that was written while a compaction was pending needs the slice before its own.
    bool is_whole = group != nullptr && !group->slices.empty() && after.Has(group->slices.front().time);
    for (const std::string& name : {file.file, file.base_file}) {
      if (is_whole && !name.empty())
        is_whole = LEVADA_TRY(table_.storage().Exists(table_.PathOf(file.partition, name)));
    }
    if (!is_whole) {
      return Lost(table_, fmt::format("the files of commit {}, which comes next, have been cleaned away",
                                      event.time));
    }
  }
  return {};
}

Result<void> ChangeReader::RequireSuperseded(const Event& event, const CommitMetadata& commit,
                                             const Position& before) const {
  bool is_whole = true;
  for (const auto& [partition, file_ids] : commit.replaced) {
    for (const std::string& file_id : file_ids) is_whole = is_whole && Find(partition, file_id) != nullptr;
  }
  for (const WriteStat& file : commit.files) {
    const std::string& previous = file.previous_time;
    if (file.file.starts_with('.') || previous.empty() || previous == "null" || !before.Has(previous))
      continue;
    const FileGroup* group = Find(file.partition, file.file_id);
    is_whole = is_whole && group != nullptr && std::ranges::contains(group->slices, previous, &Slice::time);
  }
  if (is_whole) return {};
  return Lost(table_, fmt::format("the files from before commit {} have been cleaned away", event.time));
}

}  // namespace levada::hudi
