#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/result.h"
#include "engine/sink_traits.h"
#include "engine/source_progress.h"
#include "model/change_batch.h"
#include "model/checkpoint.h"

namespace levada {

class SourceGroup;
class SourceInspector;
class SourceSplitter;
class SourceTables;

/// A batch as it leaves a source: read, but not yet decoded.
struct Parcel {
  /// Runs once, on any thread, beside other parcels' decoding. Must own all that it uses.
  std::move_only_function<Result<ChangeBatch>()> decode;

  /// Where the source stands after this batch. Called only when a commit needs it, on another thread, perhaps
  /// after the source is gone. Empty if the source cannot resume from here.
  std::move_only_function<Checkpoint()> checkpoint;

  /// About the memory that the batch takes until it is written.
  std::size_t weight = 0;

  /// The source cannot read it again, so it is taken even after a stop is requested, unless the run has
  /// failed.
  bool irreplaceable = false;

  /// The source needs the checkpoint acknowledged, so its commit waits for no interval.
  bool is_urgent = false;
};

/// Takes the next parcel, blocking while the pipeline is full. Fails with kStopped once nothing more is
/// wanted.
using Outlet = std::function<Result<void>(Parcel)>;

/// What a pipeline tells its source about one run.
struct SourceRun {
  std::optional<Checkpoint> resume_from;
  bool once = false;  ///< End after what the source holds now.
  SinkTraits sink;
  std::size_t memory = 0;       ///< For the source's own buffers; beyond it they spill.
  std::string spill_directory;  ///< May not exist yet.
  std::stop_token stop;
  Outlet emit;
  SourceProgress progress;
};

/// Reads changes from one place, in order. Called from one thread at a time.
class Source {
 public:
  virtual ~Source() = default;

  /// Checks the endpoint, then emits parcels until a stop is requested, a `once` run is done, or it fails.
  /// After a kTransient error it is called again, to resume from the last checkpoint that was delivered.
  virtual Result<void> Read(const SourceRun& run) = 0;

  /// Says that all up to `checkpoint` is safe in the sink, so the source may let go of it. Unlike the rest,
  /// this may be called while Read runs.
  virtual void Acknowledge(const Checkpoint& /*checkpoint*/) {}

  /// Whether it can go on only from the last checkpoint that was acknowledged, and from no earlier one.
  [[nodiscard]] virtual bool lets_go() const { return false; }

  /// Its tables as they are now, for the reconciler. Null if it cannot read them so. Lives as long as this.
  [[nodiscard]] virtual SourceTables* tables() { return nullptr; }

  /// The processes that it shares its splits with. Null if it reads them all. Lives as long as this.
  [[nodiscard]] virtual SourceGroup* group() { return nullptr; }

  /// Cuts what it holds now into tasks for a cluster. Null if it cannot be cut. Lives as long as this.
  [[nodiscard]] virtual SourceSplitter* splitter() { return nullptr; }

  /// Null if there is nothing to check, and no position. Must not outlive this.
  [[nodiscard]] virtual std::unique_ptr<SourceInspector> Inspect() const;
};

}  // namespace levada
