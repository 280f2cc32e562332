#include "connectors/kafka/topic_name.h"

#include <gtest/gtest.h>

#include <set>
#include <vector>

namespace levada::kafka {
namespace {

std::string TopicOf(const TableName& table) {
  return FitTopicName(ParseTopicTemplate("{database}.{table}")->NameOf(table));
}

TEST(TopicNameTest, DifferentTablesGetDifferentLegalNames) {
  std::vector<std::string> parts{"",      "a", "_",    "a.", ".a", "_u002e", "_u005fu002e",
                                 "_u002", "é", "\xE9", "😀"};
  parts.push_back(std::string(60, '$') + "a");
  parts.push_back(std::string(60, '$') + "b");
  std::set<std::string> names;
  for (const std::string& database : parts) {
    for (const std::string& table : parts) {
      const std::string name = TopicOf({database, "t" + table});
      EXPECT_TRUE(IsTopicName(name)) << name;
      EXPECT_TRUE(names.insert(name).second) << name;
    }
  }
}

TEST(TopicNameTest, OrdinaryNamesAreKept) {
  EXPECT_EQ(TopicOf({"my-shop", "order_users2"}), "my-shop.order_users2");
}

}  // namespace
}  // namespace levada::kafka
