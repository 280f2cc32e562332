#include "config/options.h"

#include <gmock/gmock.h>

#include "base/file.h"
#include "base/scratch_directory.h"
#include "config/quantity.h"

namespace levada {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class OptionsTest : public testing::Test {
 protected:
  enum class Mode : std::uint8_t { kCopy, kStream };

  OptionsTest() {
    options_.Add("password", &password_, "");
    options_.Add("verify", &verify_, "");
    options_.Add("buffer", &buffer_, "How much.");
    options_.Add("timeout", &timeout_, "");
    options_.Add("tables", &tables_, "");
    options_.AddInteger("threads", &threads_, 1, 64, "");
    options_.AddChoice("mode", &mode_, {"copy", "stream"}, "");
  }

  /// Each problem's message and hint.
  std::vector<std::string> Apply(const std::vector<Setting>& settings) {
    Problems problems;
    options_.Apply(settings, problems);
    std::vector<std::string> said;
    for (const Error& error : problems.errors()) said.push_back(error.message() + " | " + error.hint());
    return said;
  }

  OptionSet options_;
  Secret password_{"built-in"};
  bool verify_ = false;
  ByteSize buffer_{64 << 20};
  std::chrono::milliseconds timeout_ = 90s;
  std::vector<std::string> tables_;
  std::int64_t threads_ = 4;
  Mode mode_ = Mode::kCopy;
};

TEST_F(OptionsTest, StoresEachType) {
  EXPECT_THAT(Apply({{"verify", "Yes"},
                     {"buffer", "1.5 gb"},
                     {"timeout", "2m"},
                     {"tables", "a.b, c.*"},
                     {"threads", "64"},
                     {"mode", "STREAM"}}),
              IsEmpty());
  EXPECT_TRUE(verify_);
  EXPECT_EQ(buffer_.bytes, 1'500'000'000);
  EXPECT_EQ(timeout_, 120s);
  EXPECT_THAT(tables_, ElementsAre("a.b", "c.*"));
  EXPECT_EQ(threads_, 64);
  EXPECT_EQ(mode_, Mode::kStream);
}

TEST_F(OptionsTest, TheItemsOfAListMayHoldCommas) {
  Apply({{.key = "tables", .shape = Setting::Shape::kList, .children = {{.text = "a,b"}, {.text = "c"}}}});
  EXPECT_THAT(tables_, ElementsAre("a,b", "c"));
}

TEST_F(OptionsTest, ReportsEveryProblemWithItsPlace) {
  EXPECT_THAT(Apply({{"threads", "65", {"p.yaml", 3}},
                     {"timeout", "5", {"p.yaml", 4}},
                     {"tabels", "a", {"--from"}},
                     {"colour", "red", {"--to"}},
                     {"mode", "fast", {"--set mode"}},
                     {"verify", "", {"p.yaml", 9}, Setting::Shape::kNothing}}),
              ElementsAre(HasSubstr("p.yaml:3: threads: '65' is not a whole number from 1 to 64"),
                          HasSubstr("p.yaml:4: timeout: '5' is not a duration"),
                          "--from: unknown option 'tabels' | did you mean 'tables'?",
                          HasSubstr("the options here are: password, password_file, verify"),
                          HasSubstr("'fast' is not one of: copy, stream"),
                          HasSubstr("p.yaml:9: verify: has no value")));
}

TEST_F(OptionsTest, ReadsASecretFromAFileLessItsLineEnd) {
  const ScratchDirectory scratch;
  ASSERT_TRUE(ReplaceFile(scratch / "pw", " two words \r\n"));
  EXPECT_THAT(Apply({{"password_file", scratch / "pw"}}), IsEmpty());
  EXPECT_EQ(password_.text, " two words ");
  EXPECT_THAT(Apply({{"password_file", scratch / "none"}}), ElementsAre(HasSubstr("No such file")));
}

TEST_F(OptionsTest, NeverRepeatsASecretThatWasCutOrRanIntoItsName) {
  const auto discreet = AllOf(HasSubstr("unknown option"), Not(HasSubstr("ter2")));
  EXPECT_THAT(Apply({{"password", "hun", {"--from"}}, {"ter2", "", {"--from"}}}), ElementsAre(discreet));
  EXPECT_THAT(Apply({{"password:hunter2", ""}}), ElementsAre(discreet));
  EXPECT_THAT(Apply({{"pasword", "hunter2"}}), ElementsAre(discreet));
}

TEST_F(OptionsTest, DescribesDefaultsButNotSecretOnes) {
  EXPECT_THAT(options_.Describe(), AllOf(Contains(FieldsAre("buffer", "SIZE", "64MiB", "How much.")),
                                         Contains(FieldsAre("timeout", "DURATION", "90s", "")),
                                         Contains(FieldsAre("mode", "copy|stream", "copy", "")),
                                         Contains(FieldsAre("password", "SECRET", "", ""))));
}

TEST(QuantityTest, ShowsAValueAsItWouldBeWritten) {
  for (const char* text : {"0", "1001B", "256MB", "3GiB"})
    EXPECT_EQ(FormatBytes(ParseBytes(text).value()), text);
  for (const char* text : {"0", "1500ms", "5m", "7d"})
    EXPECT_EQ(FormatDuration(ParseDuration(text).value()), text);
}

TEST(QuantityTest, RefusesWhatIsNotOneOrCannotBeHeld) {
  for (const char* text : {"", "MB", "-1MB", "1,5GB", "1.2.3MB", "1e3", "12 parsecs", "99999999999TB"}) {
    EXPECT_FALSE(ParseBytes(text)) << text;
  }
  for (const char* text : {"5", "-1s", "1h30m", "999999d"}) EXPECT_FALSE(ParseDuration(text)) << text;
}

}  // namespace
}  // namespace levada
