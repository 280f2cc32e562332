#include "config/url.h"

#include <fmt/format.h>
#include <rapidcheck.h>

#include "base/result_matchers.h"

namespace levada {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;

Url Parsed(std::string_view text) { return Url::Parse(text).value(); }

TEST(UrlTest, ReadsEveryPart) {
  const Url url =
      Parsed("MySQL://c%64c:p%2Fw@db1:3306,[::1]:3307,db3/my%20shop?tables=a.*,b&time_zone=+08:00");
  EXPECT_EQ(url.scheme, "mysql");
  EXPECT_EQ(url.user, "cdc");
  EXPECT_EQ(url.password, "p/w");
  EXPECT_THAT(url.hosts,
              ElementsAre(FieldsAre("db1", 3306), FieldsAre("::1", 3307), FieldsAre("db3", std::nullopt)));
  EXPECT_EQ(url.path, "/my shop");
  EXPECT_THAT(url.query, ElementsAre(Pair("tables", "a.*,b"), Pair("time_zone", "+08:00")));
  EXPECT_EQ(url.Identity(), "mysql://db1:3306,[::1]:3307,db3/my shop");
}

TEST(UrlTest, TheHostMayBeLeftOut) {
  EXPECT_THAT(Parsed("mysql://me@/shop").hosts, IsEmpty());
  EXPECT_EQ(Parsed("mysql://me@/shop").path, "/shop");
  EXPECT_EQ(Parsed("mysql://").Identity(), "mysql://");
  EXPECT_THAT(Parsed("mysql://?socket=/run/my.sock").query, ElementsAre(Pair("socket", "/run/my.sock")));
}

TEST(UrlTest, AnEmptyPasswordIsNotAMissingOne) {
  EXPECT_EQ(Parsed("mysql://me:@db").password, "");
  EXPECT_EQ(Parsed("mysql://me@db").password, std::nullopt);
}

TEST(UrlTest, TakesRawSignsInAPasswordWhereTheyHaveOneMeaning) {
  EXPECT_EQ(Parsed("mysql://me:a@b:c#d&e+50%!@db/shop").password, "a@b:c#d&e+50%!");
  EXPECT_EQ(Parsed("mysql://me@corp:pw@db/shop").user, "me@corp");
  EXPECT_THAT(Parsed("mysql://me@db:3306/shop?password=a@b/c?d").query,
              ElementsAre(Pair("password", "a@b/c?d")));
}

TEST(UrlTest, AQuestionMarkInAGlobIsAWildcard) {
  const Url url = Parsed("binlog:/logs/bin.0000??.?z?tables=a.b");
  EXPECT_EQ(url.path, "/logs/bin.0000??.?z");
  EXPECT_THAT(url.query, ElementsAre(Pair("tables", "a.b")));
  EXPECT_EQ(Parsed("binlog:///logs/bin.00000?").path, "/logs/bin.00000?");
}

TEST(UrlTest, ADashIsTheStandardStreams) {
  EXPECT_EQ(Parsed("-").scheme, "-");
  EXPECT_EQ(Parsed("-?format=json").Identity(), "-");
  EXPECT_THAT(Parsed("-?format=json").query, ElementsAre(Pair("format", "json")));
}

TEST(UrlTest, NamesWhatIsWrong) {
  for (const auto& [text, cause] :
       std::initializer_list<std::pair<const char*, const char*>>{{"", "scheme"},
                                                                  {"/var/lib/binlog.1", "scheme"},
                                                                  {"mysql://db:0", "port"},
                                                                  {"mysql://db:65536", "port"},
                                                                  {"mysql://:3306", "no host"},
                                                                  {"mysql://::1/shop", "brackets"},
                                                                  {"mysql://[::1/shop", "closing ]"},
                                                                  {"mysql://db/shop?tables", "key=value"},
                                                                  {"mysql://db/a%00b", "NUL"},
                                                                  {"mysql://me:12/34@db/shop", "%2F"}}) {
    EXPECT_THAT(Url::Parse(text), FailsWith(ErrorKind::kConfig, cause)) << text;
  }
}

TEST(UrlTest, APasswordWithNoHostAfterItIsNotEchoed) {
  EXPECT_THAT(Url::Parse("mysql://me:hunter2").error().message(), Not(HasSubstr("hunter2")));
}

TEST(UrlTest, ARawPasswordIsReadRightOrRefusedUnseen) {
  EXPECT_TRUE(rc::check([] {
    const auto signs = rc::gen::container<std::string>(rc::gen::elementOf(std::string("@:/#?=&,[]1Z")));
    const std::string password = *rc::gen::scale(0.1, signs);
    const auto url = Url::Parse("mysql://me:" + password + "@db:3306/shop?start=latest");
    if (url) {
      RC_ASSERT(url->password == password);
      RC_ASSERT(url->Identity() == "mysql://db:3306/shop");
    } else {
      RC_ASSERT(!url.error().message().contains('Z'));
    }
  }));
}

TEST(UrlTest, AnyEncodedPasswordComesBack) {
  EXPECT_TRUE(rc::check([] {
    const auto password = *rc::gen::container<std::string>(rc::gen::nonZero<char>());
    std::string encoded;
    for (const unsigned char byte : password) encoded += fmt::format("%{:02X}", byte);
    RC_ASSERT(Parsed("mysql://me:" + encoded + "@db").password == password);
  }));
}

}  // namespace
}  // namespace levada
