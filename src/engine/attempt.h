#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>

#include "base/result.h"
#include "base/thread_pool.h"
#include "engine/pipeline.h"

namespace levada {

/// How one call of Source::Read ended, once all that it emitted was dealt with.
struct AttemptEnd {
  Result<void> outcome;
  bool sink_failed = false;            ///< If so, only Sink::Recover knows where the data ends.
  std::optional<Checkpoint> position;  ///< Otherwise, the last checkpoint delivered, or the starting one.
  bool past_position = false;          ///< Whether the sink was given changes from beyond `position`.
  bool emitted = false;
  bool committed = false;
  std::uint64_t rows = 0;
  std::uint64_t rejected = 0;
};

/// Reads the source once from `start`, on this thread, and takes its parcels through the pool to the sink.
AttemptEnd RunAttempt(const Pipeline& pipeline, ThreadPool& pool, DeadLetters& dead_letters,
                      RunProgress& progress, std::optional<Checkpoint> start, const std::stop_token& stop);

}  // namespace levada
