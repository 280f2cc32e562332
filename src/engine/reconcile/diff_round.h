#pragma once

#include <chrono>
#include <vector>

#include "engine/reconcile/comparison.h"
#include "engine/reconcile/mending.h"
#include "engine/reconcile/receipt.h"
#include "engine/reconcile/snapshots.h"
#include "engine/source.h"

namespace levada::reconcile {

/// What the rounds of one pipeline compare.
struct Sides {
  SourceTables& source;
  Transforms transforms;
  KeptTables& kept;
  Snapshots* snapshots = nullptr;  ///< `kept` again, if that is what it is.
  bool gains_columns = true;       ///< As for Yardstick::Make.
  bool may_split = false;          ///< A round may go by way of a Backlog.
};

/// Counts the rounds that were committed, so that no two of their checkpoints are the same.
inline const std::string kRoundSplit = "diff";

/// Whether diff rounds made `checkpoint`.
bool IsOfDiff(const Checkpoint& checkpoint);

/// The pause after a round whose comparison `took` so long. Unless the user has chosen one, a small table is
/// followed closely and a large one is mostly left alone.
std::chrono::milliseconds PauseAfter(std::chrono::steady_clock::duration took, const ComparisonRules& rules);

/// Finds all that has changed since a checkpoint, and only then emits any of it.
class DiffRound {
 public:
  /// The sink has committed `last`. The arguments must outlive the round.
  DiffRound(const Sides& sides, const SourceRun& run, const Checkpoint& last);

  /// Fails if a scan does, or if the changes would delete too much. It then holds on to neither side.
  Result<void> Find();

  /// Whether the sink need hear nothing.
  [[nodiscard]] bool is_idle() const {
    return mendings_.empty() && IsOfDiff(last_) && next_.splits == last_.splits;
  }

  /// Ends with the checkpoint that it returns. Only a round that is split has others.
  Result<Checkpoint> Emit(Receipt& receipt);

 private:
  Result<void> Compare(const Destination& destination);
  Result<Checkpoint> EmitMendings(Receipt& receipt);
  Result<Checkpoint> EmitByBacklog(Receipt& receipt);

  const Sides& sides_;
  const SourceRun& run_;
  const Checkpoint& last_;
  Checkpoint next_;
  Comparer comparer_;
  std::vector<Mending> mendings_;
  std::vector<std::string> truncated_;  ///< Places.
};

}  // namespace levada::reconcile
