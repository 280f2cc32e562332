#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "engine/progress.h"
#include "model/change_batch.h"

namespace levada::progress {

using Time = ProgressReport::Time;

std::uint64_t CountRows(const ChangeBatch& batch);

/// What became of one parcel. It is filled in on the pool, with no lock, and joins the pipeline's account
/// when the parcel is delivered.
struct Tally {
  /// For the batch as its source decoded it.
  void CountRead(const ChangeBatch& batch);

  /// For the batch as a transform left it, its rejects still in it.
  void CountChanged(const ChangeBatch& batch);

  /// The last few are kept, and their bytes only `with_bytes`.
  void CountRejects(const ChangeBatch& batch, bool with_bytes);

  Time emitted;
  std::size_t weight = 0;

  std::array<std::uint64_t, ProgressReport::kOperations> read{};
  std::uint64_t added = 0;
  std::uint64_t filtered = 0;
  std::uint64_t rejected = 0;
  std::uint64_t rows = 0;  ///< In the batch as it is now.

  // When its first and last changes were made, or its rows copied.
  std::optional<Time> first_change;
  std::optional<Time> last_change;

  std::vector<std::pair<SchemaPtr, std::uint64_t>> copied;
  std::uint64_t schema_changes = 0;
  std::vector<ProgressReport::SchemaEvent> recent_schema_changes;
  std::vector<ProgressReport::Letter> recent_letters;
};

}  // namespace levada::progress
