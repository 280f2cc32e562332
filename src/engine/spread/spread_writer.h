#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/change_batch.h"

/// A sink's part in a job that a cluster runs. Rows travel between tasks as blocks, each meant for one shard.
/// Blocks, briefs and reports are bytes that only the sink reads, and hold no secret.
namespace levada {

using BlockOutlet = std::function<Result<void>(std::uint32_t shard, std::string_view block)>;

/// The next block of a shard, in the order in which the tasks before made them. Nothing after the last.
using BlockInlet = std::function<Result<std::optional<std::string>>()>;

/// Deals one split's rows out to the shards. A row's shard depends on the row and the split alone.
class Dealer {
 public:
  virtual ~Dealer() = default;

  /// May add to the batch's rejects.
  virtual Result<void> Deal(ChangeBatch& batch) = 0;

  /// Sends what is left, and gives the task's report.
  virtual Result<std::string> Finish() = 0;
};

/// The report of a dealer that was given only the start of its split.
struct Sample {
  std::string report;
  double scale = 1;  ///< How many times as much the whole split holds.
};

struct Division {
  std::string brief;  ///< For Deal.
  std::size_t shards = 1;
};

struct Assignments {
  std::string brief;                ///< For LookUp, Route and Write.
  std::vector<std::string> writes;  ///< A task for each shard.

  /// If there are any, the dealers' shards are not the writers'. Each is joined with the blocks of these
  /// tasks, which come first, and routed anew.
  std::vector<std::string> lookups;

  std::set<TableName> unkeyed;  ///< See SourceSplitter::Conclude.
};

class SpreadWriter {
 public:
  virtual ~SpreadWriter() = default;

  // The coordinator calls these in their order, between Sink::Recover and Sink::Commit. Reports come in the
  // order of their tasks, one for each, and the cluster runs `slots` tasks at once.

  /// The brief for dealing samples.
  virtual Result<std::string> Describe() = 0;
  virtual Result<Division> Divide(std::span<const Sample> samples, std::size_t slots) = 0;
  /// See SplitPlan for `may_overlap`.
  virtual Result<Assignments> Assign(std::span<const std::string> reports, bool may_overlap,
                                     std::size_t slots) = 0;
  /// Has the next commit publish what these attempts wrote, and nothing of any other.
  virtual Result<void> Gather(std::span<const std::string> reports) = 0;

  // Tasks call these, with no Recover. Any may be cut short, repeated, or still be running after the job has
  // ended, so none leaves anything that a reader could see.

  virtual Result<std::unique_ptr<Dealer>> Deal(std::string_view brief, std::size_t split,
                                               BlockOutlet send) = 0;
  virtual Result<void> LookUp(std::string_view brief, std::string_view task, const BlockOutlet& send) = 0;
  /// `task` is that of Assignments::writes for the shard.
  virtual Result<void> Route(std::string_view brief, std::string_view task, const BlockInlet& receive,
                             const BlockOutlet& send) = 0;
  /// Gives the task's report.
  virtual Result<std::string> Write(std::string_view brief, std::string_view task,
                                    const BlockInlet& receive) = 0;
};

}  // namespace levada
