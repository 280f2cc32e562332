#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "base/result.h"
#include "engine/pipeline.h"

/// A round is all that one commit holds. Some transforms need one whole, as a query that counts does.
namespace levada {

using BatchVisitor = std::function<Result<void>(ChangeBatch)>;

/// A parcel of a bounded batch that is already decoded.
Parcel ParcelOf(ChangeBatch batch);

/// Where a round's rows wait.
struct RoundSpace {
  std::size_t memory = 0;  ///< Beyond it they spill.
  std::string spill_directory;
};

/// One transform's work on one round. Called from one thread at a time.
class Round {
 public:
  virtual ~Round() = default;

  /// Keeps the rows that are its business, and returns what passes by.
  virtual Result<ChangeBatch> Add(ChangeBatch batch) = 0;

  /// Gives the result, a bounded batch at a time.
  virtual Result<void> Finish(const BatchVisitor& visit) = 0;
};

class RoundTransform : public Transform {
 public:
  [[nodiscard]] virtual std::unique_ptr<Round> Begin(const RoundSpace& space) const = 0;

  /// Always fails, since a batch is not a round.
  Result<ChangeBatch> Apply(ChangeBatch batch) const final;
};

/// If `pipeline` has a RoundTransform, moves the transforms up to the last such into a wrapper of its source.
/// That gives a checkpoint only with the end of a round's result, so a crash costs the round and no more.
///
/// A round ends with a `once` run, or at the source's first checkpoint after the pipeline's CommitPolicy is
/// met. In a `once` run the policy's interval counts only if `interval_is_chosen`.
void GatherRounds(Pipeline& pipeline, bool interval_is_chosen);

}  // namespace levada
