#include "base/json_text.h"

#include <gtest/gtest.h>

#include <string>

namespace levada {
namespace {

/// Quotes fill the padding, so that a writer that heeds it goes wrong.
std::string Quoted(const std::string& text) {
  const std::string padded = text + std::string(ByteBuffer::kPadding, '"');
  ByteBuffer out;
  out.EndAt(WriteJsonString(out, out.Reserve(0), {padded.data(), text.size()}));
  EXPECT_LT(out.size(), out.capacity());
  return std::string(out.view());
}

TEST(JsonText, EscapesOnlyWhatJsonDemands) {
  EXPECT_EQ(Quoted(""), R"("")");
  EXPECT_EQ(Quoted({"\0\x1f\b\f\n\r\t\"\\/", 10}), R"("\u0000\u001f\b\f\n\r\t\"\\/")");
  EXPECT_EQ(Quoted("\x7f张😀"), "\"\x7f张😀\"");
}

TEST(JsonText, FindsAnEscapeAtEveryPlaceOfEveryLength) {
  for (std::size_t before = 0; before < 40; ++before) {
    for (std::size_t after = 0; after < 40; ++after) {
      std::string text = std::string(before, 'a') + '\n' + std::string(after, 'b');
      const std::string quoted = Quoted(text);
      ASSERT_EQ(quoted, '"' + text.replace(before, 1, "\\n") + '"');
    }
  }
}

TEST(JsonText, MakesRoomForTextThatIsAllEscapes) {
  EXPECT_EQ(Quoted(std::string(10'000, '\1')).size(), 60'002);
}

}  // namespace
}  // namespace levada
