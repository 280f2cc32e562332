#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <stop_token>

#include "base/result.h"
#include "engine/sink_traits.h"
#include "model/change_batch.h"
#include "model/checkpoint.h"

namespace levada {

class KeptTables;
class SinkInspector;
class SpreadWriter;

/// Hands one prepared batch to the destination, blocking while that is full. Promises nothing until Commit.
using Delivery = std::move_only_function<Result<void>()>;

/// Delivers changes to one destination. All but Prepare is called from one thread at a time.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Tells it of the run's stop, before Recover. A last commit still follows that, so it may fail with
  /// kStopped only if the destination is out of reach.
  virtual void Heed(const std::stop_token& /*stop*/) {}

  /// Fences earlier owners, finishes or undoes their work, and says where the data ends.
  /// Called first, and again after any kTransient error of the sink.
  virtual Result<std::optional<Checkpoint>> Recover() = 0;

  /// Does the part of writing that is a pure function of the batch, such as encoding. Runs on many batches at
  /// once; the deliveries are then run in the source's order. It may move from the batch's tables and
  /// entries, and add to its rejects.
  virtual Result<Delivery> Prepare(ChangeBatch& batch) const = 0;

  /// Publishes all earlier deliveries and `upto` in one atomic step; deliveries may go on meanwhile, but no
  /// other commit. After a failure the outcome is unknown, and only Recover can tell.
  virtual std::future<Result<void>> Commit(Checkpoint upto) = 0;

  /// Follows the last commit of a `once` run that read all that its source held.
  virtual Result<void> Finish() { return {}; }

  /// How often to commit unless the pipeline says otherwise.
  [[nodiscard]] virtual std::chrono::milliseconds commit_interval() const = 0;

  [[nodiscard]] virtual SinkTraits traits() const { return {}; }

  /// The tables that it has committed, for the reconciler. Null if it keeps none. Lives as long as this.
  [[nodiscard]] virtual KeptTables* kept_tables() { return nullptr; }

  /// Makes one commit from the work of many processes. Null if it cannot. Lives as long as this.
  [[nodiscard]] virtual SpreadWriter* spread_writer() { return nullptr; }

  /// Null if there is nothing to check, and no position. Must not outlive this.
  [[nodiscard]] virtual std::unique_ptr<SinkInspector> Inspect() const;
};

}  // namespace levada
