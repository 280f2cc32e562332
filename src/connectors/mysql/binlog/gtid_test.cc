#include "connectors/mysql/binlog/gtid.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "base/result_matchers.h"

namespace levada::mysql {
namespace {

const std::string kUuid = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

GtidSet Parsed(const std::string& text) { return GtidSet::Parse(text).value(); }

GtidSet SetOf(const std::vector<std::uint8_t>& numbers) {
  GtidSet set;
  for (const std::uint8_t number : numbers)
    set.Add(MySqlGtid{{.tag = number % 2 == 0 ? "" : "odd"}, (number / 8U) + 1U});
  return set;
}

TEST(GtidSetTest, KeepsGapsAndJoinsWhatTouches) {
  EXPECT_EQ(Parsed(kUuid + ":7:1-3,\n" + kUuid + ":4:9-12:10:Blue:2").ToString(),
            kUuid + ":1-4:7:9-12:blue:2");
}

TEST(GtidSetTest, RefusesWhatIsNoSet) {
  for (const std::string& text :
       {kUuid + ":0", kUuid + ":5-3", kUuid + ":tag", kUuid + ":1,0-1-2", kUuid + ":99999999999999999999",
        std::string("abc:1"), std::string("0-1")}) {
    EXPECT_THAT(GtidSet::Parse(text), FailsWith(ErrorKind::kBadData, "not part of a GTID set")) << text;
  }
}

TEST(GtidSetTest, MariaDbProgressIsByDomainWhateverTheServerId) {
  EXPECT_TRUE(Parsed("0-1-50,1-1-7").Minus(Parsed("0-2-51,1-1-7")).empty());
  EXPECT_EQ(Parsed("0-1-50,1-1-7").Minus(Parsed("0-2-49")).ToString(), "0-1-50,1-1-7");
}

RC_GTEST_PROP(GtidSetTest, SurvivesBothOfItsForms, (const std::vector<std::uint8_t>& numbers)) {
  const GtidSet set = SetOf(numbers);
  RC_ASSERT(Parsed(set.ToString()) == set);
  RC_ASSERT(GtidSet::Decode(set.Encode()).value() == set);
}

RC_GTEST_PROP(GtidSetTest, MinusIsSetDifference,
              (std::vector<std::uint8_t> ours, const std::vector<std::uint8_t>& theirs)) {
  const GtidSet difference = SetOf(ours).Minus(SetOf(theirs));
  std::erase_if(ours, [&](std::uint8_t a) {
    return std::ranges::any_of(theirs, [a](std::uint8_t b) { return a / 8 == b / 8 && a % 2 == b % 2; });
  });
  RC_ASSERT(difference == SetOf(ours));
}

}  // namespace
}  // namespace levada::mysql
