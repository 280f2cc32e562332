#include "connectors/hudi/table/compactor.h"

#include <algorithm>
#include <map>
#include <set>

#include "connectors/hudi/table/table_commit.h"

namespace levada::hudi {
namespace {

/// A large base file is not rewritten for a few small logs, until they are this many times too many.
constexpr std::int64_t kPatience = 10;

/// What one round may rewrite, since the next commit waits for it. The rest has its turn after that commit.
constexpr std::uint64_t kMostBytesPerRound = 1 << 30;

constexpr std::size_t kPile = 8;

bool IsDue(const Slice& slice, std::int64_t least_logs) {
  const std::int64_t logs = std::ssize(slice.logs);
  return logs > 0 && logs >= least_logs &&
         (slice.log_bytes * kPatience >= slice.base_bytes || logs >= least_logs * kPatience);
}

Result<void> Run(TableCommit& commit) {
  if (commit.files.empty()) return {};
  commit.time = commit.table->timeline.TimeAfter();
  LEVADA_TRY(Prepare({&commit, 1}));
  return Publish(commit);
}

/// How many of `groups`, which are sorted by size, to join. The largest is never most of the result.
std::size_t CountToJoin(const std::vector<std::pair<std::uint64_t, GroupId>>& groups,
                        std::uint64_t file_bytes) {
  std::size_t best = 0;
  std::uint64_t sum = 0;
  for (std::size_t count = 1; count <= groups.size(); ++count) {
    const std::uint64_t largest = groups[count - 1].first;
    sum += largest;
    if (sum > file_bytes) break;
    if (largest * 2 <= sum && (count >= kPile || sum * 2 >= file_bytes)) best = count;
  }
  return best;
}

}  // namespace

Result<std::size_t> Compact(Table& table, std::int64_t least_logs, Compression compression) {
  TableCommit commit{
      .table = &table, .action = Action::kCompaction, .operation = "COMPACT", .compression = compression};
  std::vector<PlannedSlice> plan;
  std::uint64_t bytes = 0;
  for (const auto& [id, group] : table.groups) {
    if (!group.is_live() || !IsDue(group.slices.back(), least_logs)) continue;
    const Slice& slice = group.slices.back();
    plan.emplace_back(group.partition, group.id, slice.time, slice.base_file, slice.logs);
    commit.files.push_back({.group = id, .inputs = {Layers::Committed(table, group)}});
    bytes += slice.bytes();
    if (least_logs > 0 && bytes >= kMostBytesPerRound) break;
  }
  if (!plan.empty()) commit.plan = LEVADA_TRY(EncodeCompactionPlan(plan));
  LEVADA_TRY(Run(commit));
  return plan.size();
}

Result<void> FinishCompaction(Table& table, const std::string& time) {
  const std::string plan = LEVADA_TRY(table.timeline.Read({time, Action::kCompaction, State::kRequested}));
  std::set<std::pair<std::string, std::string>> planned;
  for (const PlannedSlice& slice : LEVADA_TRY(DecodeCompactionPlan(plan))) {
    planned.emplace(slice.partition, slice.file_id);
  }

  TableCommit commit{.table = &table, .time = time, .action = Action::kCompaction, .operation = "COMPACT"};
  // What readers will take the new base file to hold, which is what the plan was made of.
  const Visible precedes = [timeline = std::make_shared<const Timeline>(table.timeline),
                            time](std::string_view other) {
    const Event* write = timeline->WriteAt(other);
    return timeline->IsCommitted(other) &&
           (write == nullptr ? other : std::string_view(write->order())) < time;
  };
  for (auto& [id, group] : table.groups) {
    if (!planned.contains({group.partition, group.id})) continue;
    std::erase_if(group.slices, [&](const Slice& slice) { return slice.time >= time; });
    commit.files.push_back({.group = id, .inputs = {Layers::AsOf(table, group, precedes)}});
  }
  LEVADA_TRY(Prepare({&commit, 1}));
  return Publish(commit);
}

Result<std::vector<GroupId>> Cluster(Table& table, std::uint64_t file_bytes, Compression compression) {
  std::map<std::string, std::vector<std::pair<std::uint64_t, GroupId>>> small;
  for (const auto& [id, group] : table.groups) {
    if (table.layout.buckets == 0 && group.is_live() && group.slices.back().bytes() * 2 < file_bytes) {
      small[group.partition].emplace_back(group.slices.back().bytes(), id);
    }
  }

  TableCommit commit{
      .table = &table, .action = Action::kReplaceCommit, .operation = "CLUSTER", .compression = compression};
  std::vector<GroupId> made;
  for (auto& [partition, groups] : small) {
    std::ranges::sort(groups);
    groups.resize(CountToJoin(groups, file_bytes));
    if (groups.empty()) continue;
    FileJob job{.group = table.AddGroup(partition, NewFileId(std::nullopt))};
    for (const auto& [bytes, id] : groups) {
      job.inputs.push_back(Layers::Committed(table, table.groups.at(id)));
      commit.replaced.push_back(id);
    }
    made.push_back(job.group);
    commit.files.push_back(std::move(job));
    if (made.size() * file_bytes >= kMostBytesPerRound * kPile) break;
  }
  LEVADA_TRY(Run(commit));
  return made;
}

}  // namespace levada::hudi
