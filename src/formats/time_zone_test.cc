#include "formats/time_zone.h"

#include "base/calendar_text.h"
#include "base/result_matchers.h"

namespace levada {
namespace {

std::int64_t MinutesAhead(std::string_view zone, std::int64_t seconds) {
  const std::int64_t instant = seconds * kMicrosPerSecond;
  return (TimeZone::Parse(zone).value().ToLocal(instant) - instant) / MicrosOfClock(0, 1, 0);
}

TEST(TimeZone, OffsetsAreFixed) {
  EXPECT_EQ(MinutesAhead("utc", 0), 0);
  EXPECT_EQ(MinutesAhead("+05:30", 0), 330);
  EXPECT_EQ(MinutesAhead(" 05:30", 0), 330);
  EXPECT_EQ(MinutesAhead("-0:30", 0), -30);
}

TEST(TimeZone, ANamedZoneChangesOnTheSecond) {
  EXPECT_EQ(MinutesAhead("Europe/Lisbon", 1'711'846'799), 0);
  EXPECT_EQ(MinutesAhead("Europe/Lisbon", 1'711'846'800), 60);
}

TEST(TimeZone, ANamedZoneWorksOutsideTheRangeOfMySqlsTimestamps) {
  EXPECT_EQ(MinutesAhead("Asia/Tokyo", -1), 540);
  EXPECT_EQ(MinutesAhead("Asia/Tokyo", std::int64_t{1} << 33), 540);
}

TEST(TimeZone, AnythingElseIsRefused) {
  for (const char* text : {"", "Mars/Olympus", "+25:00", "+01:60", "+1"}) {
    EXPECT_THAT(TimeZone::Parse(text), FailsWith(ErrorKind::kConfig, "is not a time zone"));
  }
}

}  // namespace
}  // namespace levada
