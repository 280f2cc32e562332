#pragma once

#include <atomic>
#include <optional>
#include <thread>
#include <vector>

#include "base/poll.h"
#include "cli/running/plan.h"

namespace levada::cli {

/// One reading of the configuration, on a thread of its own, since a file may be slow to come.
class Reload {
 public:
  /// Rings `done` when it is. Both must outlive this, whose destructor waits for the reading.
  Reload(const RunCommand& command, const Doorbell& done);

  [[nodiscard]] bool is_done() const { return is_done_; }

  /// Once it is done. Empty if the configuration has faults, which were reported.
  std::optional<std::vector<Plan>> Take() { return std::move(plans_); }

 private:
  std::optional<std::vector<Plan>> plans_;
  std::atomic<bool> is_done_ = false;
  std::jthread thread_;
};

}  // namespace levada::cli
