#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "connectors/kafka/source/coordinator.h"
#include "connectors/kafka/source/source_settings.h"
#include "model/checkpoint.h"

namespace levada::kafka {

/// Copies checkpoints to a consumer group's offsets, for lag monitors. It works on a thread of its own, and a
/// failure is only a warning, since the pipeline's position does not rest on it.
class GroupMirror {
 public:
  /// `settings` must outlive the mirror, which writes the last checkpoint before it ends.
  explicit GroupMirror(const SourceSettings& settings) : settings_(settings) {}

  /// Never blocks. Safe to call from any thread.
  void Show(const Checkpoint& checkpoint);

 private:
  void Work(const std::stop_token& stop);
  Result<void> Write(const Checkpoint& checkpoint);

  const SourceSettings& settings_;
  std::optional<Coordinator> coordinator_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Checkpoint latest_;
  bool unwritten_ = false;

  std::jthread worker_;
};

}  // namespace levada::kafka
