#include "base/spelled_time.h"

#include <gtest/gtest.h>

namespace levada {
namespace {

TEST(SpelledMomentTest, ReadsEachSpellingOfOneInstant) {
  for (const char* text : {"1970-01-02 00:00:01.5", "1970-01-02T0:00:01.500Z", "1970-01-02 08:00:01.5+08",
                           "1970-01-02T05:30:01.5+0530", "1970-01-01T23:00:01.5-01:00"}) {
    EXPECT_EQ(SpelledMoment::Parse(text).value_or(SpelledMoment()).micros(), 86'401'500'000) << text;
  }
}

TEST(SpelledMomentTest, RefusesWhatIsNoTime) {
  for (const char* text :
       {"", "1970-1-02", "1970-13-02", "1970-01-02 ", "1970-01-02 10:00", "1970-01-02 24:00:00",
        "1970-01-02 10:00:00.", "1970-01-02 10:00:00+01:60", "1970-01-02 10:00:00Zx"}) {
    EXPECT_FALSE(SpelledMoment::Parse(text).has_value()) << text;
  }
}

TEST(SpelledClockTest, CountsDigitsThatMicrosecondsCannotHold) {
  std::string_view text = "-838:00:00.00000120 more";
  const SpelledClock clock = SpelledClock::Take(text).value_or(SpelledClock());
  EXPECT_TRUE(clock.is_negative);
  EXPECT_EQ(clock.micros, 3'016'800'000'001);
  EXPECT_EQ(clock.scale, 7);
  EXPECT_EQ(text, " more");
}

}  // namespace
}  // namespace levada
