#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "engine/reconcile/mending.h"
#include "engine/reconcile/snapshots.h"

namespace levada::reconcile {

/// The changes of a round in a file, so that a sink may commit them bit by bit. Kafka must, since it aborts a
/// transaction that lasts too long, and so must a sink that shows what it has not committed. Each of those
/// checkpoints names the round's new snapshots, and says how much of the file the sink still lacks to equal
/// them.
class Backlog {
 public:
  /// Stores the changes, less their prefaces, and has `next` name them. There must be some.
  static Result<void> Write(std::span<const Mending> tables, const SinkTraits& sink, Snapshots& snapshots,
                            Checkpoint& next);

  /// The one that `position` names. If it is lost or damaged, that is a kBadData error.
  static Result<Backlog> Open(const Snapshots& snapshots, const Checkpoint& position);

  /// Emits what is left, and returns the last checkpoint, which names no backlog. Damage is a kTransient
  /// error, after which the file is lost.
  Result<Checkpoint> Emit(const SourceRun& run) &&;

 private:
  struct Progress {
    [[nodiscard]] std::string Text() const;

    std::string name;
    std::uint64_t sent = 0;
    std::uint64_t lots = 0;
  };

  Backlog(RowFileReader reader, Progress progress, Checkpoint end)
      : reader_(std::move(reader)), progress_(std::move(progress)), end_(std::move(end)) {}

  Result<Lot> Next();

  RowFileReader reader_;
  Progress progress_;
  Checkpoint end_;
};

}  // namespace levada::reconcile
