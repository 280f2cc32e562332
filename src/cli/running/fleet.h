#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cli/board.h"
#include "cli/running/plan.h"
#include "cli/running/run.h"

namespace levada::cli {

/// How long a pipeline is given to stop.
inline constexpr std::chrono::seconds kStopDeadline{10};

/// The pipelines of the process, kept in line with the configuration. No call waits for one. Called from one
/// thread.
class Fleet {
 public:
  using Clock = std::chrono::steady_clock;

  struct Changes {
    int started = 0;
    int restarted = 0;
    int stopped = 0;
    int unchanged = 0;
  };

  /// Rings `changed`, which must outlive this, when Tend has something to do.
  Fleet(const Doorbell& changed, bool keeps_state) : changed_(changed), keeps_state_(keeps_state) {}

  /// Makes `plans` the configuration. A pipeline stays as it is if its fingerprint does and it has not
  /// failed.
  Changes Adopt(std::vector<Plan> plans);

  /// Clears away the runs that have ended, and starts those that wait. They wait for all that a reload is
  /// stopping, whose ports and tables they may need; after the deadline, only for their own former selves.
  void Tend();

  /// When Tend has something to do though nothing rang.
  [[nodiscard]] std::optional<Clock::time_point> next_alarm() const { return patience_ends_; }

  /// Stops all, for good.
  void Stop();

  /// Stops those that write to standard output, now and after any reload.
  void LoseStdout() { has_stdout_ = false; }
  [[nodiscard]] bool has_stdout() const { return has_stdout_; }

  [[nodiscard]] bool is_busy() const;

  /// Of the pipelines' last runs.
  [[nodiscard]] ExitStatus status() const;

  /// Must not outlive this.
  [[nodiscard]] Board board() const;

 private:
  struct Member {
    Watched watched;
    std::string fingerprint;
    bool writes_stdout = false;
    std::optional<Job> waiting;
    std::unique_ptr<Run> run;  ///< Null while it waits.
  };

  void Dismiss(Member& member);
  void ClearAway();

  const Doorbell& changed_;
  const bool keeps_state_;
  PipelineRunner runner_;
  std::vector<Member> members_;
  std::map<std::string, std::unique_ptr<Run>> leaving_;
  std::optional<Clock::time_point> patience_ends_;
  bool has_stdout_ = true;
  bool is_stopping_ = false;
  bool failed_to_stop_ = false;

  mutable std::mutex board_mutex_;
  std::vector<Watched> board_;
};

std::string format_as(const Fleet::Changes& changes);

}  // namespace levada::cli
