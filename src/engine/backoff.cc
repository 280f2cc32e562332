#include "engine/backoff.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/pause.h"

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

  return Pause(std::exchange(delay_, std::min(2 * delay_, kLongestDelay)), stop);
}

}  // namespace levada
