#include "engine/committer.h"

#include <algorithm>
#include <utility>

#include "base/guarded.h"
#include "base/log.h"
#include "engine/identity.h"
#include "engine/progress/run_progress.h"
#include "engine/saved_position.h"

namespace levada {
namespace {

/// A source may move without end over what is not captured, and such a commit is worth little. So it waits
/// this many intervals, up to a limit.
constexpr int kQuietIntervals = 20;
constexpr std::chrono::milliseconds kLongestQuiet{2000};

/// Commits may hold up a backlog for one part in so many of the time. Otherwise, once a commit took longer
/// than the interval, each would follow the last with next to no rows.
constexpr int kTimePerHold = 3;

}  // namespace

Committer::Committer(const Pipeline& pipeline, DeadLetters& dead_letters, RunProgress& progress,
                     std::optional<Checkpoint> start, Hooks hooks)
    : pipeline_(pipeline),
      dead_letters_(dead_letters),
      progress_(progress),
      hooks_(std::move(hooks)),
      position_(start),
      last_started_(std::move(start)),
      watcher_([this] { Watch(); }) {}

Committer::~Committer() { std::ignore = Join(); }

void Committer::Delivered(std::uint64_t rows, Clock::duration took) {
  if (holds_deliveries_) longest_hold_ = std::max(longest_hold_, took);
  last_delivery_ = Clock::now();
  new_rows_ += rows;
  delivered_new_ = true;
  past_position_ = true;
}

void Committer::Reached(std::move_only_function<Checkpoint()> checkpoint, bool is_urgent) {
  make_position_ = std::move(checkpoint);
  is_urgent_ = is_urgent;
  reached_new_ = true;
  past_position_ = false;
}

Committer::Clock::time_point Committer::DueAt() const {
  const std::chrono::milliseconds interval = pipeline_.commits.interval;
  if (!last_start_ || is_urgent_ || HasEnoughRows()) return {};
  if (delivered_new_) {
    // The wait is for the backlog's sake, and ends with it.
    const Clock::time_point rested =
        std::min(*last_start_ + (kTimePerHold * longest_hold_), last_delivery_ + interval);
    return std::max(*last_start_ + interval, rested);
  }
  return *last_start_ + std::max(interval, std::min(kQuietIntervals * interval, kLongestQuiet));
}

Result<void> Committer::CommitIfDue() {
  if (!MayCommit()) return {};
  const Clock::time_point due = DueAt();

  std::unique_lock lock(mutex_);
  // Otherwise a slow commit would let the next grow far past the limit.
  if (HasEnoughRows()) changed_.wait(lock, [this] { return !flight_ || closed_; });
  if (closed_) return {};
  if (flight_ || Clock::now() < due) {
    // The source may go quiet, and then no delivery would come to ask again.
    if (std::exchange(turn_wanted_at_, due) != due) changed_.notify_all();
    return {};
  }
  turn_wanted_at_.reset();
  lock.unlock();

  std::optional<Flight> flight = LEVADA_TRY(Start());
  if (!flight) return {};
  lock.lock();
  flight_ = std::move(flight);
  changed_.notify_all();
  return {};
}

void Committer::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

Result<void> Committer::Join() {
  Close();
  if (watcher_.joinable()) watcher_.join();
  return outcome_;
}

Result<void> Committer::CommitRest() {
  // A turn that was under way during Join may have started a commit that the thread never saw.
  if (flight_) LEVADA_TRY(Await(*flight_));
  if (!MayCommit()) return {};
  std::optional<Flight> flight = LEVADA_TRY(Start());
  return flight ? Await(*flight) : Result<void>();
}

const std::optional<Checkpoint>& Committer::Position() {
  if (make_position_) {
    position_ = std::exchange(make_position_, nullptr)();
    if (pipeline_.signature) position_->blobs[kSignatureBlob] = pipeline_.signature;
  }
  return position_;
}

Result<std::optional<Committer::Flight>> Committer::Start() {
  const std::optional<Checkpoint>& position = Position();
  LEVADA_CHECK(position.has_value());
  last_start_ = Clock::now();
  longest_hold_ = {};
  reached_new_ = false;
  new_rows_ = 0;
  const bool delivered = std::exchange(delivered_new_, false);
  if (!delivered && last_started_ && SamePosition(*last_started_, *position)) return std::nullopt;
  last_started_ = position;
  Flight flight{.checkpoint = *position, .letters = LEVADA_TRY(dead_letters_.Seal())};
  flight.checkpoint.dead_letters = flight.letters ? flight.letters->mark : "";
  progress_.Committing();
  flight.done = pipeline_.sink->Commit(flight.checkpoint);
  return flight;
}

Result<void> Committer::Await(Flight& flight) {
  LEVADA_TRY(flight.done.get().While("committing"));
  has_committed_ = true;
  progress_.Committed(flight.checkpoint);
  if (flight.letters) LEVADA_TRY(dead_letters_.Publish(*flight.letters));
  pipeline_.source->Acknowledge(flight.checkpoint);
  return {};
}

void Committer::Watch() {
  log::TagThread(pipeline_.label);
  outcome_ = Guarded([this]() -> Result<void> {
    std::unique_lock lock(mutex_);
    while (flight_ || !closed_) {
      if (flight_) {
        Flight& flight = *flight_;
        lock.unlock();
        LEVADA_TRY(Await(flight));  // A failed commit stays in flight, so that no other follows it.
        lock.lock();
        flight_.reset();
        changed_.notify_all();
      } else if (!turn_wanted_at_) {
        changed_.wait(lock);
      } else if (const Clock::time_point due = *turn_wanted_at_; Clock::now() < due) {
        changed_.wait_until(lock, due);
      } else {
        turn_wanted_at_.reset();
        lock.unlock();
        hooks_.ask_for_turn();
        lock.lock();
      }
    }
    return {};
  });
  if (outcome_) return;
  hooks_.on_failure();
  Close();
}

}  // namespace levada
