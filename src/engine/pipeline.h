#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/thread_pool.h"
#include "config/schema_change_policy.h"
#include "engine/dead_letters.h"
#include "engine/sink.h"
#include "engine/source.h"
#include "engine/transform.h"

namespace levada {

class Progress;

/// A commit is due when either of these has passed since the last one began.
struct CommitPolicy {
  std::chrono::milliseconds interval{};
  std::uint64_t rows = 0;  ///< 0 for no limit.
};

/// A pipeline that is ready to run.
struct Pipeline {
  std::string label;          ///< Starts its messages. Empty if it is alone in the process.
  std::string source_scheme;  ///< A checkpoint of any other is refused.
  std::unique_ptr<Source> source;
  std::vector<std::unique_ptr<Transform>> transforms;
  std::unique_ptr<Sink> sink;
  CommitPolicy commits;
  std::size_t memory = 0;
  std::string spill_directory;
  bool once = false;
  SchemaChangePolicy schema_changes;
  DeadLetterPolicy dead_letters;
  std::shared_ptr<Progress> progress;     ///< Null if no one watches.
  std::shared_ptr<const Blob> signature;  ///< As SignatureOf gives it. Null if its id is enough.
};

struct RunReport {
  Result<void> outcome;    ///< A clean stop is a success.
  std::uint64_t rows = 0;  ///< Delivered to the sink.
  std::uint64_t rejected = 0;
};

/// Runs pipelines side by side on one pool, which has a thread for each core, and enough more that sinks
/// which block cannot take those from the other pipelines.
class PipelineRunner {
 public:
  explicit PipelineRunner(std::size_t cores = UsableCores()) : cores_(cores), pool_(cores) {}

  /// Runs the source on this thread until it is done, `stop` is requested or something fails for good; then
  /// delivers what is on its way and commits. Passing faults are retried without end, once the pipeline has
  /// shown that it can work at all. Safe to call from many threads at once.
  RunReport Run(const Pipeline& pipeline, const std::stop_token& stop);

 private:
  const std::size_t cores_;
  ThreadPool pool_;
  std::atomic<std::size_t> running_ = 0;
};

}  // namespace levada
