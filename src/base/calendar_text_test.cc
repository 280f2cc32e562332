#include "base/calendar_text.h"

#include <gtest/gtest.h>

#include <array>
#include <ctime>
#include <string>

namespace levada {
namespace {

std::string DateTime(std::int64_t micros, int scale) {
  std::array<char, 64> buffer{};
  return {buffer.data(), WriteDateTime(buffer.data(), micros, scale)};
}

std::string Duration(std::int64_t micros, int scale) {
  std::array<char, 64> buffer{};
  return {buffer.data(), WriteDuration(buffer.data(), micros, scale)};
}

TEST(CalendarText, AgreesWithTheCLibraryFromYear1000To9999) {
  for (std::time_t at = -30'610'224'000; at < 253'402'300'800; at += 7'777'777) {
    std::tm fields{};
    std::array<char, 32> expected{};
    ASSERT_GT(std::strftime(expected.data(), expected.size(), "%F %T", gmtime_r(&at, &fields)), 0);
    ASSERT_EQ(DateTime(at * kMicrosPerSecond, 0), expected.data());
  }
}

TEST(CalendarText, FractionsHaveTheColumnsDigitsBefore1970Too) {
  EXPECT_EQ(DateTime(-1000, 3), "1969-12-31 23:59:59.999");
  EXPECT_EQ(DateTime(4, 6), "1970-01-01 00:00:00.000004");
}

TEST(CalendarText, YearsOutsideSqlsRangeKeepAllTheirDigits) {
  EXPECT_EQ(DateTime(253'402'300'800 * kMicrosPerSecond, 0), "10000-01-01 00:00:00");
  EXPECT_EQ(DateTime(-62'167'219'201 * kMicrosPerSecond, 0), "-0001-12-31 23:59:59");
}

TEST(CalendarText, DurationsMayBeNegativeOrLong) {
  EXPECT_EQ(Duration(-500'000, 1), "-00:00:00.5");
  EXPECT_EQ(Duration(MicrosOfClock(838, 59, 59), 0), "838:59:59");
  EXPECT_EQ(Duration(MicrosOfClock(100, 0, 0), 2), "100:00:00.00");
}

}  // namespace
}  // namespace levada
