#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "base/result.h"
#include "model/checkpoint.h"

namespace levada::reconcile {

/// The last checkpoint that the sink has committed, for a source to wait on. Safe to call from any thread.
class Receipt {
 public:
  void Take(const Checkpoint& committed) {
    const std::scoped_lock lock(mutex_);
    splits_ = committed.splits;
    changed_.notify_all();
  }

  /// No checkpoint may be emitted after `last` meanwhile.
  Result<void> Await(const Checkpoint& last, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    return changed_.wait(lock, stop, [&] { return splits_ == last.splits; }) ? Result<void>() : Stopped();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  decltype(Checkpoint::splits) splits_;
};

}  // namespace levada::reconcile
