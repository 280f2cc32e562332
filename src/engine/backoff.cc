#include "engine/backoff.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "base/log.h"

namespace levada {

Result<void> Backoff::Wait(const Error& fault, const std::stop_token& stop) {
  if (stop.stop_requested()) return Stopped();
  const auto now = std::chrono::steady_clock::now();
  if (!warned_at_ || now - *warned_at_ >= kWarningInterval) {
    log::Warn("{}; retrying until it works", fault.message());
    warned_at_ = now;
  } else {
    log::Debug("{}; retrying in {} ms", fault.message(), delay_.count());
  }

  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, delay_, [] { return false; });
  delay_ = std::min(2 * delay_, kLongestDelay);
  if (stop.stop_requested()) return Stopped();
  return {};
}

}  // namespace levada
