#include "formats/java_time_pattern.h"

#include <gtest/gtest.h>

#include <string>

namespace levada::java {
namespace {

/// Runs of letters are in brackets, and a quote that is left open ends it with a question mark.
std::string Marked(std::string_view pattern) {
  std::string marked;
  TimeTokens tokens(pattern);
  while (!tokens.empty()) {
    const TimeToken token = tokens.Take();
    marked += token.letter == 0 ? std::string(token.text) : "[" + std::string(token.text) + "]";
  }
  return tokens.is_in_quotes() ? marked + "?" : marked;
}

TEST(JavaTimeTokens, TellLettersFromText) {
  EXPECT_EQ(Marked("yyyyMM-dd'T'HH"), "[yyyy][MM]-[dd]T[HH]");
  EXPECT_EQ(Marked("HH'open"), "[HH]open?");
  EXPECT_EQ(Marked("HH'"), "[HH]?");
}

TEST(JavaTimeTokens, ReadTwoQuotesAsOne) {
  EXPECT_EQ(Marked("h 'o''clock' a"), "[h] o'clock [a]");
  EXPECT_EQ(Marked("''yy"), "'[yy]");
  EXPECT_EQ(Marked("'a'''d"), "a'[d]");
  EXPECT_EQ(Marked("'''a'd"), "'a[d]");
}

}  // namespace
}  // namespace levada::java
