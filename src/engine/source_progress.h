#pragma once

#include <cstdint>
#include <optional>

#include "engine/backlog.h"

namespace levada {

class RunProgress;
struct TableName;

/// What a source tells those who watch the pipeline, beyond what the engine sees in its batches. Cheap enough
/// to call once for each batch, and safe from any thread. One that is made empty ignores it all.
class SourceProgress {
 public:
  SourceProgress() = default;
  explicit SourceProgress(RunProgress& run) : run_(&run) {}

  /// The source has reached its endpoint and found it fit. Emitting a parcel says so too.
  void Connected() const;

  /// `table` waits to be copied, or is being copied. `rows` estimates all that are left to copy. The engine
  /// counts them as they pass.
  void WillCopy(const TableName& table, std::optional<std::uint64_t> rows) const;

  /// The last rows of `table` have been emitted.
  void Copied(const TableName& table) const;

  /// The source holds this much beyond what has been emitted. With 0 it has caught up, and the pipeline has
  /// no lag once those parcels are delivered.
  void Behind(Backlog backlog) const;

 private:
  RunProgress* run_ = nullptr;
};

}  // namespace levada
