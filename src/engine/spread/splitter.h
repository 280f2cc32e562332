#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "base/result.h"
#include "engine/source.h"

namespace levada {

/// What one task of a cluster reads.
struct Split {
  std::string text;  ///< Only the source reads it. It holds no secret.
  // Estimates of its size. One may be 0 if it is not known.
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
};

struct SplitPlan {
  std::vector<Split> splits;  ///< In the source's order.
  Checkpoint shared;          ///< What every task is given as SourceRun::resume_from.
  Checkpoint end;             ///< Where the source stands after them all.

  /// Splits show their rows as they are when read, so they may hold changes that follow `end` and that the
  /// next run gives again. If false, a split is the same however often it is read.
  bool may_overlap = false;

  /// Set if the source learns its schemas from records. It adds to `known` what the last checkpoint of a
  /// split has `learned`. Every split is then read twice, so that all tasks decode alike.
  std::function<Result<void>(Checkpoint& known, const Checkpoint& learned)> join;
};

/// Cuts what a source holds into splits, and reads them. Plan and Conclude run in the job's coordinator, and
/// ReadSplit in its tasks, each of which has made the source anew from the same options.
class SourceSplitter {
 public:
  virtual ~SourceSplitter() = default;

  /// All that a `once` run would read, in about `wanted` splits, or in more if those would be large. Emits
  /// nothing.
  virtual Result<SplitPlan> Plan(const SourceRun& run, std::size_t wanted) = 0;

  /// Emits the whole of a split, or fails.
  virtual Result<void> ReadSplit(const std::string& split, const SourceRun& run) = 0;

  /// The checkpoint to commit, once all splits have been read for the last time. Where they may overlap what
  /// follows, the sink would double a row of the `unkeyed` tables that came again.
  virtual Result<Checkpoint> Conclude(const SplitPlan& plan, const std::set<TableName>& /*unkeyed*/,
                                      const SourceRun& /*run*/) {
    return plan.end;
  }
};

}  // namespace levada
