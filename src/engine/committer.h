#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>

#include "base/result.h"
#include "engine/pipeline.h"

namespace levada {

/// Decides when to commit, and waits for commits on a thread of its own so that deliveries need not.
///
/// A sink publishes all that it was given, so a commit may start only when nothing has been delivered since a
/// checkpoint. Every method must be called in the sink's turn: between deliveries, and one at a time.
class Committer {
 public:
  /// Both are called on the committer's thread.
  struct Hooks {
    std::function<void()> ask_for_turn;  ///< Must lead to a call of CommitIfDue, unless the run is ending.
    std::function<void()> on_failure;    ///< A commit failed; Join will say how.
  };

  /// The sink holds everything up to `start`.
  Committer(const Pipeline& pipeline, DeadLetters& dead_letters, RunProgress& progress,
            std::optional<Checkpoint> start, Hooks hooks);
  Committer(const Committer&) = delete;
  Committer& operator=(const Committer&) = delete;
  ~Committer();

  /// The sink took a batch, or the dead letters its rejects, in so much time.
  void Delivered(std::uint64_t rows, std::chrono::steady_clock::duration took);

  /// The source can resume after all that has been delivered. `is_urgent` is as in a Parcel.
  void Reached(std::move_only_function<Checkpoint()> checkpoint, bool is_urgent);

  Result<void> CommitIfDue();

  /// Waits for the commit in flight, and ends the thread. Unlike the rest, this may be called in any turn.
  Result<void> Join();

  /// After Join, commits what is left, if it can be, and waits for that.
  Result<void> CommitRest();

  /// The last checkpoint reached, committed or not.
  const std::optional<Checkpoint>& Position();

  /// Whether the sink holds deliveries from beyond Position.
  [[nodiscard]] bool past_position() const { return past_position_; }

  /// After Join, whether any commit succeeded.
  [[nodiscard]] bool has_committed() const { return has_committed_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Flight {
    Checkpoint checkpoint;
    std::future<Result<void>> done;
    std::optional<DeadLetters::Bundle> letters;
  };

  [[nodiscard]] bool MayCommit() const { return reached_new_ && !past_position_; }
  [[nodiscard]] bool HasEnoughRows() const {
    return pipeline_.commits.rows != 0 && new_rows_ >= pipeline_.commits.rows;
  }
  [[nodiscard]] Clock::time_point DueAt() const;
  Result<std::optional<Flight>> Start();
  Result<void> Await(Flight& flight);
  void Watch();
  void Close();

  const Pipeline& pipeline_;
  DeadLetters& dead_letters_;
  RunProgress& progress_;
  const Hooks hooks_;
  const bool holds_deliveries_ = pipeline_.sink->traits().commits_hold_deliveries;

  // Used only in the sink's turn.
  std::move_only_function<Checkpoint()> make_position_;  ///< Newer than `position_`, if set.
  std::optional<Checkpoint> position_;
  std::optional<Checkpoint> last_started_;
  bool reached_new_ = false;
  bool is_urgent_ = false;
  bool delivered_new_ = false;
  bool past_position_ = false;
  std::uint64_t new_rows_ = 0;
  std::optional<Clock::time_point> last_start_;
  Clock::time_point last_delivery_;
  Clock::duration longest_hold_{};  ///< Of a delivery since the last start.

  bool has_committed_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Flight> flight_;
  std::optional<Clock::time_point> turn_wanted_at_;
  bool closed_ = false;
  Result<void> outcome_;

  std::jthread watcher_;
};

}  // namespace levada
