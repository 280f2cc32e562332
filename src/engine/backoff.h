#pragma once

#include <chrono>
#include <optional>
#include <stop_token>

#include "base/result.h"

namespace levada {

/// Paces the retries after a passing fault, and tells the operator without flooding the log.
class Backoff {
 public:
  /// Sleeps, each time twice as long up to a limit. Fails with kStopped as soon as `stop` is requested.
  Result<void> Wait(const Error& fault, const std::stop_token& stop);

  /// Makes the next wait short again.
  void Reset() { delay_ = kFirstDelay; }

 private:
  static constexpr std::chrono::milliseconds kFirstDelay{50};
  static constexpr std::chrono::milliseconds kLongestDelay{5000};
  static constexpr std::chrono::seconds kWarningInterval{30};

  std::chrono::milliseconds delay_ = kFirstDelay;
  std::optional<std::chrono::steady_clock::time_point> warned_at_;
};

}  // namespace levada
