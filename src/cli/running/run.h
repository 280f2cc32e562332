#pragma once

#include <atomic>
#include <thread>

#include "base/poll.h"
#include "cli/assembly.h"
#include "cli/exit_status.h"

namespace levada::cli {

/// A job on a thread of its own, which reports how it ended. The destructor stops it and waits.
class Run {
 public:
  /// Rings `ended` when it has. That and `runner` must outlive this.
  Run(Job job, PipelineRunner& runner, const Doorbell& ended);

  void RequestStop() { thread_.request_stop(); }

  /// By then it has let go of its locks, ports and connections.
  [[nodiscard]] bool has_ended() const { return has_ended_; }

  /// kDone until it fails, which is before anyone is told so.
  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  void RunAndReport(const Job& job, PipelineRunner& runner, const std::stop_token& stop);

  std::atomic<ExitStatus> status_ = ExitStatus::kDone;
  std::atomic<bool> has_ended_ = false;
  std::jthread thread_;
};

}  // namespace levada::cli
