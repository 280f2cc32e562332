#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "base/result.h"

namespace levada {

/// Sleeps for `time`. Fails with kStopped as soon as `stop` is requested.
inline Result<void> Pause(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return stop.stop_requested() ? Result<void>(Stopped()) : Result<void>();
}

}  // namespace levada
