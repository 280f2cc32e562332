#include "connectors/kafka/commit_pacer.h"

#include <algorithm>
#include <thread>

namespace levada::kafka {
namespace {

constexpr int kHoldPerCost = 16;
constexpr std::chrono::milliseconds kLongestHold{1000};
constexpr std::chrono::milliseconds kPause{20};

}  // namespace

void CommitPacer::DeliveryStarts() {
  started_ = Clock::now();
  ++edges_;
}

void CommitPacer::DeliveryEnds() {
  longest_ = std::max(longest_.load(), Clock::now() - started_);
  ++edges_;
}

void CommitPacer::HoldNextCommit(Clock::duration cost) {
  longest_ = Clock::duration();
  const Clock::time_point start = Clock::now();
  const auto hold = [&] {
    return std::min<Clock::duration>(kHoldPerCost * (cost + longest_.load()), kLongestHold);
  };
  while (Clock::now() + kPause < start + hold()) {
    const std::uint64_t before = edges_;
    std::this_thread::sleep_for(kPause);
    if (edges_ == before && before % 2 == 0) return;
  }
}

}  // namespace levada::kafka
