#include "connectors/hudi/write/pending.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "connectors/hudi/store/parallel.h"

namespace levada::hudi {
namespace {

/// Enough that each group gets many rows, and little enough to stay in the processor's cache.
constexpr std::size_t kStageBytes = 8 << 20;

/// What a batch costs beyond its values, for each column.
constexpr std::size_t kArrayBytes = 400;

}  // namespace

void Pending::Group::Add(std::string_view key, std::uint32_t row, bool is_deletion) {
  if (is_deletion) {
    deleted_.resize(rows_.size());
    deleted_.push_back(true);
  }
  keys_.Add(key);
  rows_.push_back(*first_row_ + row);
}

Result<void> Pending::Stage(BatchPtr rows) {
  if (staged_bytes_ >= kStageBytes || (!staged_.empty() && staged_.back()->schema() != rows->schema())) {
    LEVADA_TRY(Distribute());
  }
  first_row_ = std::exchange(staged_rows_, staged_rows_ + static_cast<std::uint32_t>(rows->num_rows()));
  staged_bytes_ += BytesOf(*rows) + (kArrayBytes * rows->num_columns());
  staged_.push_back(std::move(rows));
  return {};
}

Pending::Group& Pending::Of(GroupId id) {
  Group& group = groups_[id];
  group.first_row_ = &first_row_;
  return group;
}

void Pending::Discard(GroupId id) { groups_.erase(id); }

Result<void> Pending::Distribute() {
  if (staged_.empty()) return {};
  const BatchPtr all = LEVADA_TRY(Concatenate(std::exchange(staged_, {})));
  staged_rows_ = 0;
  staged_bytes_ = 0;
  for (auto& [id, group] : groups_) {
    if (group.rows_.empty()) continue;
    if (!group.deleted_.empty()) group.deleted_.resize(group.rows_.size());
    Rows rows{.keys = group.keys_.Finish(),
              .values = LEVADA_TRY(Take(all, std::exchange(group.rows_, {}))),
              .deleted = std::exchange(group.deleted_, {})};
    held_bytes_ += rows.bytes() + (kArrayBytes * all->num_columns());
    group.layers_.pending.push_back(std::move(rows));
  }
  return {};
}

Result<Layers> Pending::LayersOf(GroupId id) {
  LEVADA_TRY(Distribute());
  Layers layers = Layers::Committed(table_, table_.groups.at(id));
  if (const auto found = groups_.find(id); found != groups_.end()) {
    layers.spill_paths = found->second.layers_.spill_paths;
    layers.pending = found->second.layers_.pending;
    layers.log_bytes += found->second.layers_.log_bytes;
    layers.appends = appends_;
  }
  return layers;
}

Layers Pending::OfChangesAlone(Layers layers) const {
  layers.rule = Layers::Empty(table_).rule;
  layers.appends = appends_;
  return layers;
}

Result<void> Pending::Spill() {
  LEVADA_TRY(Distribute());
  const std::string scratch = LEVADA_TRY(table_.storage().LocalScratch(table_.MetaPath(kScratchDirectory)));
  Tasks writes;
  for (auto& [id, group] : groups_) {
    if (group.layers_.pending.empty()) continue;
    const std::string path = fmt::format("{}/{}.spill", scratch, spill_paths_.size());
    spill_paths_.push_back(path);
    group.layers_.spill_paths.push_back(path);
    writes.emplace_back([this, path, &all = group.layers_]() -> Result<void> {
      const Layers layers = OfChangesAlone({.pending = std::exchange(all.pending, {})});
      all.log_bytes +=
          LEVADA_TRY(WriteLog(table_, layers, path, {}, Compression::kSnappy).While("writing {}", path))
              .bytes;
      return {};
    });
  }
  held_bytes_ = 0;
  return RunBusy(writes);
}

Result<std::vector<FileJob>> Pending::TakeJobs() {
  LEVADA_TRY(Distribute());
  std::vector<FileJob> jobs;
  for (auto& [id, group] : groups_) {
    const bool is_log = table_.layout.type == TableType::kMergeOnRead && !group.needs_base &&
                        !table_.groups.at(id).slices.empty();
    Layers layers = is_log ? OfChangesAlone(std::move(group.layers_)) : LEVADA_TRY(LayersOf(id));
    jobs.push_back({.group = id, .is_log = is_log, .stat = group.counts});
    jobs.back().inputs.push_back(std::move(layers));
  }
  groups_.clear();
  held_bytes_ = 0;
  // The longest first, so that the cores finish together.
  std::ranges::stable_sort(jobs, std::greater(),
                           [](const FileJob& job) { return job.stat.inserts + job.stat.updates; });
  return jobs;
}

Result<void> Pending::RemoveSpills() {
  for (const std::string& path : std::exchange(spill_paths_, {})) LEVADA_TRY(table_.storage().Remove(path));
  return {};
}

}  // namespace levada::hudi
