#include "databases/mysql/text/charset.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <simdutf.h>

#include "databases/mysql/text/names.h"

namespace levada::mysql {
namespace {

using namespace std::string_view_literals;

std::string Utf8(std::string_view charset, std::string_view bytes) {
  return Charset::Named(charset)->ToUtf8(bytes);
}

TEST(CharsetTest, IsFoundByNameAndByEachVendorsNumbers) {
  EXPECT_EQ(Charset::Named("UTF8")->name(), "utf8mb3");
  EXPECT_EQ(Charset::Named("klingon"), nullptr);
  EXPECT_EQ(Charset::OfCollation(255, false)->name(), "utf8mb4");
  EXPECT_EQ(Charset::OfCollation(2304, true)->name(), "utf8mb4");
  EXPECT_EQ(Charset::OfCollation(2304, false), nullptr);
  EXPECT_EQ(Charset::OfCollation("gbk_chinese_ci")->name(), "gbk");
}

TEST(CharsetTest, ConvertsCharactersOfEveryLength) {
  EXPECT_EQ(Utf8("latin1", "\x80\x81\0a"sv), "€\u0081\0a"sv);
  EXPECT_EQ(Utf8("swe7", "["), "Ä");
  EXPECT_EQ(Utf8("gbk", "\xd6\xd0z"), "中z");
  EXPECT_EQ(Utf8("ujis", "\x8f\xb0\xa1"), "丂");
  EXPECT_EQ(Utf8("gb18030", "\x94\x39\xfc\x36"), "😀");
  EXPECT_EQ(Utf8("utf32", "\0\x01\xf6\0"sv), "😀");
}

TEST(CharsetTest, WhatIsNoCharacterBecomesAQuestionMark) {
  EXPECT_EQ(Utf8("utf8mb4", "a\xed\xa0\x80z\xff"), "a?z?");
  EXPECT_EQ(Utf8("ucs2", "\xd8\x3d\xde\0"sv), "??");
  EXPECT_EQ(Utf8("gbk", "\xd6"), "?");
}

TEST(CharsetTest, SurrogatePairsSurviveWhereverTheyLie) {
  std::string bytes("\0a"sv);
  std::string expected = "a";
  for (int i = 0; i < 2000; ++i) {
    bytes += "\xd8\x3d\xde\0"sv;
    expected += "😀";
  }
  EXPECT_EQ(Utf8("utf16", bytes), expected);
}

RC_GTEST_PROP(CharsetProperty, AnyBytesGiveValidUtf8, (const std::string& bytes)) {
  for (const Charset& charset : Charset::All()) {
    ByteBuffer out;
    charset.AppendUtf8(bytes, out);
    RC_ASSERT(simdutf::validate_utf8(out.data(), out.size()));
  }
}

TEST(NamesTest, CaseIsIgnoredAndAccentsAreNot) {
  EXPECT_EQ(FoldName("ÉtÉ_Ж"), "été_ж");
  EXPECT_TRUE(SameName("É", "é"));
  EXPECT_FALSE(SameName("e", "é"));
}

}  // namespace
}  // namespace levada::mysql
