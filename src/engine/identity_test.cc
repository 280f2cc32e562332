#include "engine/identity.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <set>

namespace levada {
namespace {

using testing::StartsWith;

std::string Id(std::string_view name, std::string_view source) {
  return PipelineId(name, Url::Parse(source).value(), Url::Parse("-").value());
}

TEST(IdentityTest, OptionsAndSecretsAreNoPartOfIt) {
  EXPECT_EQ(Id("", "mysql://me:hunter2@db1/shop?tables=a.b"), "mysql://db1/shop to -");
  EXPECT_EQ(Id("orders", "mysql://db1/shop"), "orders");
}

TEST(IdentityTest, LocalFilesAreKnownByAbsolutePathAndHost) {
  const std::string here = std::filesystem::current_path();
  EXPECT_EQ(Id("", "binlog:./logs/*"), Id("", "binlog:" + here + "/logs/*"));
  EXPECT_THAT(Id("logs", "binlog:*"), StartsWith("logs on "));
}

TEST(IdentityTest, APlainNameIsItsOwnDirectory) {
  EXPECT_EQ(DirectoryNameFor("app-logs_2"), "app-logs_2");
  EXPECT_EQ(DirectoryNameFor("订单"), "订单");
}

TEST(IdentityTest, AnyOtherNameGetsOneSafeDirectoryOfItsOwn) {
  std::set<std::string> seen;
  for (const std::string& id :
       std::vector<std::string>{".", "..", "../../etc", "/etc", "a/b", "a b", "a-b", "-rf", "a\nb",
                                std::string(999, 'x'), std::string(998, 'x')}) {
    const std::string name = DirectoryNameFor(id);
    EXPECT_THAT(name, testing::MatchesRegex("[a-z0-9][a-z0-9-]{0,120}"));
    EXPECT_TRUE(seen.insert(name).second) << id;
  }
}

}  // namespace
}  // namespace levada
