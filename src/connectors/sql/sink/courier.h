#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <future>

#include "base/ordered_queue.h"
#include "base/result.h"
#include "base/thread_pool.h"

namespace levada::sql {

/// Runs errands in order on a thread of its own, so that the server works while the next statements are made.
/// Once one has failed, no other runs.
class Courier {
 public:
  using Errand = std::move_only_function<Result<void>()>;

  /// `capacity` bounds the bytes of the errands that wait.
  explicit Courier(std::size_t capacity) : queue_(thread_, capacity) {}

  /// Blocks until there is room. Any error is that of an earlier errand.
  Result<void> Post(std::size_t bytes, Errand errand);

  /// Waits for all that was posted, and says how it went. An errand may call it too, and does not wait.
  Result<void> Settle();

  /// What Settle would say, without the wait.
  std::future<Result<void>> Outcome();

 private:
  void Push(std::size_t bytes, OrderedQueue::Step step);

  Result<void> outcome_;
  std::atomic<bool> has_failed_ = false;  ///< If so, `outcome_` no longer changes.
  ThreadPool thread_{1};
  OrderedQueue queue_;
};

}  // namespace levada::sql
