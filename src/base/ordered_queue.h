#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>

#include "base/thread_pool.h"

namespace levada {

/// Runs jobs side by side on a pool, and then the last step of each in the order they were pushed, one at a
/// time. The worker that completes the oldest job runs the steps that are ready, so a result is usually used
/// by the core that made it. Steps may block; they hold at most one of the pool's threads. Safe to call from
/// any thread but those of the pool. Neither jobs nor steps may throw.
class OrderedQueue {
 public:
  using Step = std::move_only_function<void()>;
  using Job = std::move_only_function<Step()>;

  /// `capacity` bounds the sum of the weights of jobs whose step has not ended.
  OrderedQueue(ThreadPool& pool, std::size_t capacity) : pool_(pool), capacity_(capacity) {}
  OrderedQueue(const OrderedQueue&) = delete;
  OrderedQueue& operator=(const OrderedQueue&) = delete;
  ~OrderedQueue() { Drain(); }

  /// Blocks until there is room; a job heavier than the capacity waits to be alone, and one of no weight
  /// never waits. Returns false, and drops the job, once `stop` is requested.
  [[nodiscard]] bool Push(std::size_t weight, Job job, const std::stop_token& stop);

  /// Blocks until every job's step has ended.
  void Drain();

 private:
  struct Slot {
    std::size_t weight = 0;
    Job job;
    Step step;  ///< Set once the job is done.
  };

  void Work(Slot& slot);

  ThreadPool& pool_;
  const std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable released_;
  std::deque<Slot> slots_;
  std::size_t weight_ = 0;
};

}  // namespace levada
