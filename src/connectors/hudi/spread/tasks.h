#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "base/result.h"
#include "connectors/hudi/location.h"
#include "connectors/hudi/settings.h"
#include "connectors/hudi/spread/messages.h"
#include "engine/spread/spread_writer.h"

/// The work of a job's tasks, as SpreadWriter names it.
///
/// All rows of one key must meet in one task, which must also be the only one to write their group. A hash of
/// the key or its bucket sees to that, unless the table has groups already that only the keys in them can
/// tell apart. Those keys are then dealt out as the rows were, and each shard routes its rows on.
namespace levada::hudi {

/// What every task has. The references must outlive it.
struct TaskSite {
  Storage storage;
  const Location& location;
  const Settings& settings;
  Brief brief;

  /// What a BlockSender may hold.
  [[nodiscard]] std::size_t block_memory() const { return settings.memory / 8; }
};

std::unique_ptr<Dealer> MakeDealer(TaskSite site, bool may_reject, std::size_t split, BlockOutlet send);

/// Sends each key of the task's groups to the shard that the rows of that key were dealt to.
Result<void> LookUpKeys(const TaskSite& site, const WriteTask& task, const BlockOutlet& send);

/// Sends each row to the task that has its key's group. A new key stays in its shard.
Result<void> RouteRows(const TaskSite& site, const WriteTask& task, const BlockInlet& receive,
                       const BlockOutlet& send);

Result<WriteReport> WriteShard(const TaskSite& site, const WriteTask& task, const BlockInlet& receive);

/// The shard of a key, or of a bucket, within its place's lane.
std::uint32_t ShardOfKey(const Lane& lane, std::string_view key);
inline std::uint32_t ShardOfBucket(const Lane& lane, std::size_t bucket) {
  return lane.first + static_cast<std::uint32_t>(bucket % lane.count);
}

}  // namespace levada::hudi
