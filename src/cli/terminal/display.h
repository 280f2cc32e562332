#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "cli/arguments.h"
#include "cli/board.h"

namespace levada::cli {

/// Shows how the pipelines fare, from a thread of its own: live below the messages if it has a terminal to
/// itself, and otherwise in a message now and then.
class ProgressDisplay {
 public:
  ProgressDisplay(Board board, const RunCommand& command);
  ~ProgressDisplay() { Close(); }

  /// Call it before a pipeline starts. If its records are typed or shown on the terminal, nothing is drawn
  /// there from then on.
  void MakeWayFor(const Watched& pipeline);

  /// Leaves only the messages.
  void Close();

 private:
  void Draw(const std::stop_token& stop);
  void Narrate(const std::stop_token& stop) const;

  const Board board_;
  std::atomic<bool> writes_stdout_ = false;
  std::mutex mutex_;
  bool draws_;
  std::jthread thread_;
};

}  // namespace levada::cli
