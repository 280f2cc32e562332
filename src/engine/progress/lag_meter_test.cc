#include "engine/progress/lag_meter.h"

#include <gtest/gtest.h>

namespace levada::progress {
namespace {

using namespace std::chrono_literals;

class LagMeterTest : public testing::Test {
 protected:
  /// Takes one parcel, whose changes are `age` old, all the way.
  void Pass(std::chrono::seconds age) {
    meter_.Emitted(now_);
    meter_.Delivering(now_ - age);
    meter_.Delivered(now_ - age, now_);
  }

  std::optional<std::chrono::milliseconds> LagAfter(std::chrono::seconds time) {
    return meter_.Lag(now_ += time);
  }

  LagMeter meter_;
  LagMeter::Time now_{500'000h};
};

TEST_F(LagMeterTest, IsUnknownUntilTheSourceIsTried) {
  EXPECT_EQ(LagAfter(5s), std::nullopt);
  meter_.Connected(now_);
  EXPECT_EQ(LagAfter(5s), 0s);
}

TEST_F(LagMeterTest, FallsThroughABacklogAndStaysAtZeroWhenIdle) {
  meter_.Connected(now_);
  Pass(1h);
  EXPECT_EQ(LagAfter(1s), 1h);
  Pass(10min);
  EXPECT_EQ(LagAfter(0s), 10min);
  meter_.Behind(false, now_);
  EXPECT_EQ(LagAfter(0s), 0s);
  EXPECT_EQ(LagAfter(24h), 0s);
  meter_.Emitted(now_);
  EXPECT_EQ(LagAfter(1s), 1s);
}

TEST_F(LagMeterTest, GrowsWhileTheSinkIsStuckThoughTheSourceHasCaughtUp) {
  meter_.Connected(now_);
  meter_.Emitted(now_);
  meter_.Delivering(now_ - 5s);
  meter_.Behind(false, now_ + 1s);
  EXPECT_EQ(LagAfter(60s), 65s);
  meter_.Delivered(now_ - 65s, now_);
  EXPECT_EQ(LagAfter(0s), 0s);
}

TEST_F(LagMeterTest, GrowsWhileASourceThatIsBehindGivesNothing) {
  meter_.Connected(now_);
  Pass(30s);
  meter_.Behind(true, now_);
  EXPECT_EQ(LagAfter(60s), 90s);
}

TEST_F(LagMeterTest, TakesASilentSourceToHaveCaughtUp) {
  meter_.Connected(now_);
  Pass(30s);
  EXPECT_EQ(LagAfter(60s), 0s);
  meter_.Emitted(now_);
  EXPECT_EQ(LagAfter(1s), 1s);
}

TEST_F(LagMeterTest, GrowsFromTheFaultThroughEveryRetry) {
  meter_.Connected(now_);
  Pass(0s);
  EXPECT_EQ(LagAfter(1h), 0s);
  meter_.Disconnected(now_);
  EXPECT_EQ(LagAfter(10s), 10s);
  meter_.Disconnected(now_);
  EXPECT_EQ(LagAfter(10s), 20s);
  meter_.Connected(now_);
  meter_.Behind(false, now_);
  EXPECT_EQ(LagAfter(0s), 0s);
}

TEST_F(LagMeterTest, MovesOnOverParcelsThatHoldNoChange) {
  meter_.Connected(now_);
  Pass(1h);
  meter_.Emitted(now_);
  meter_.Behind(false, now_);
  meter_.Emitted(now_);
  meter_.Delivered(std::nullopt, now_);
  EXPECT_EQ(LagAfter(1s), 1s);
}

}  // namespace
}  // namespace levada::progress
