#include "connectors/kafka/commit_pacer.h"

#include <algorithm>
#include <thread>

namespace levada::kafka {
namespace {

constexpr int kHoldPerCost = 8;
constexpr std::chrono::milliseconds kLongestHold{1000};
constexpr std::chrono::milliseconds kPause{20};

}  // namespace

void CommitPacer::HoldNextCommit(Clock::duration cost) const {
  const Clock::time_point end = Clock::now() + std::min<Clock::duration>(kHoldPerCost * cost, kLongestHold);
  while (Clock::now() + kPause < end) {
    const std::uint64_t before = edges_;
    std::this_thread::sleep_for(kPause);
    if (edges_ == before && before % 2 == 0) return;
  }
}

}  // namespace levada::kafka
