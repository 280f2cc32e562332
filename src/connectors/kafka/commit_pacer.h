#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace levada::kafka {

/// Spaces commits out while there is a backlog. Nothing can be sent during a commit, so where one is slow, as
/// behind a full buffer or a long round trip, a fixed interval would leave little time for records.
class CommitPacer {
 public:
  using Clock = std::chrono::steady_clock;

  void DeliveryStarts() { ++edges_; }
  void DeliveryEnds() { ++edges_; }

  /// Follows a commit that took `cost`, on a thread that does not deliver. Returns once deliveries pause, or
  /// have had several times as long.
  void HoldNextCommit(Clock::duration cost) const;

 private:
  std::atomic<std::uint64_t> edges_ = 0;  ///< Odd during a delivery.
};

}  // namespace levada::kafka
