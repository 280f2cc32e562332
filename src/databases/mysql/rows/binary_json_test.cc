#include "databases/mysql/rows/binary_json.h"

#include <gtest/gtest.h>

#include "databases/mysql/rows/json_diff.h"
#include "databases/mysql/rows/test_bytes.h"

namespace levada::mysql {
namespace {

constexpr std::string_view kDamaged = "(damaged)";

/// {"a": [1, true], "bb": "x"}
std::string Sample() {
  return Hex("00 0200 2100 12000100 13000200 021500 0c1f00 61 6262 0200 0a00 050100 040100 0178");
}

std::string Text(std::string_view document, JsonDialect dialect = JsonDialect::kPointedWholeDoubles) {
  ByteBuffer out;
  return std::string(AppendJsonText(Padded(document).view(), dialect, out) ? out.view() : kDamaged);
}

std::string Diff(char op, const std::string& path, const std::string& value = "") {
  const auto counted = [](const std::string& bytes) { return static_cast<char>(bytes.size()) + bytes; };
  return op + counted(path) + (value.empty() ? "" : counted(value));
}
std::string Replace(const std::string& path) { return Diff(0, path, Hex("05 0900")); }
std::string Insert(const std::string& path) { return Diff(1, path, Hex("05 0900")); }
std::string Remove(const std::string& path) { return Diff(2, path); }

std::string Patched(std::string_view diffs) {
  ByteBuffer out;
  const bool sound = AppendPatchedJsonText(Padded(Sample()).view(), Padded(diffs).view(),
                                           JsonDialect::kPointedWholeDoubles, out);
  return std::string(sound ? out.view() : kDamaged);
}

/// Arrays inside each other, each with `width` entries that all point at the next.
std::string NestedArrays(int depth, int width) {
  const auto two_bytes = [](std::size_t n) {
    return std::string{static_cast<char>(n), static_cast<char>(n >> 8)};
  };
  const auto count = static_cast<std::size_t>(width);
  std::string inner = Hex("0000 0400");
  for (int level = 1; level < depth; ++level) {
    std::string outer = two_bytes(count) + two_bytes(4 + (3 * count) + inner.size());
    for (int i = 0; i < width; ++i) outer += '\2' + two_bytes(4 + (3 * count));
    inner.insert(0, outer);
  }
  return '\2' + inner;
}

TEST(BinaryJson, PrintsAsTheServerDoes) {
  EXPECT_EQ(Text(Sample()), R"({"a": [1, true], "bb": "x"})");
  EXPECT_EQ(Text(Hex("03 01000000 0d000000 07 ffffffff")), "[-1]");
  EXPECT_EQ(Text(""), "null");
}

TEST(BinaryJson, AWholeDoubleHasAPointFromMySql8On) {
  const std::string one = Hex("0b 000000000000f03f");
  EXPECT_EQ(Text(one, JsonDialectOf({.number = 80033})), "1.0");
  EXPECT_EQ(Text(one, JsonDialectOf({.number = 50720})), "1");
}

TEST(BinaryJson, OpaqueValuesAreShownByTheirSqlType) {
  EXPECT_EQ(Text(Hex("0f f6 04 0402 8a32")), "10.50");
  EXPECT_EQ(Text(Hex("0f 0b 08 0000007defffffff")), R"("-01:02:03.000000")");
  EXPECT_EQ(Text(Hex("0f fc 3a") + std::string(58, 'U')),
            "\"base64:type252:" + std::string(76, 'V') + "\\nVQ==\"");
}

TEST(BinaryJson, ADocumentCutAnywhereIsDamaged) {
  for (std::size_t size = 1; size < Sample().size(); ++size)
    EXPECT_EQ(Text(Sample().substr(0, size)), kDamaged);
}

TEST(BinaryJson, DepthIsBounded) {
  EXPECT_EQ(Text(NestedArrays(100, 1)), std::string(100, '[') + std::string(100, ']'));
  EXPECT_EQ(Text(NestedArrays(5000, 1)), kDamaged);
}

TEST(BinaryJson, OverlappingOffsetsCannotMultiplyTheText) { EXPECT_EQ(Text(NestedArrays(60, 4)), kDamaged); }

TEST(JsonDiff, AppliesEachOperationInOrder) {
  EXPECT_EQ(Patched(""), Text(Sample()));
  EXPECT_EQ(Patched(Replace("$.a[last]")), R"({"a": [1, 9], "bb": "x"})");
  EXPECT_EQ(Patched(Remove("$.a[last-1]") + Insert("$.a[5]") + Insert("$.a[0]") + Remove("$.bb")),
            R"({"a": [9, true, 9]})");
  EXPECT_EQ(Patched(Diff(0, "$.bb", Sample()) + Replace("$.bb.a") + Remove("$.a")),
            R"({"bb": {"a": 9, "bb": "x"}})");
}

TEST(JsonDiff, NewKeysAreUnquotedAndGoWhereTheServerSortsThem) {
  EXPECT_EQ(Patched(Insert("$.z") + Insert(R"($."\".\u0001")") + Remove("$.a")),
            R"({"z": 9, "bb": "x", "\".\u0001": 9})");
}

TEST(JsonDiff, APathThatLeadsNowhereIsDamage) {
  for (const char* path : {"$.c", "$.a[2]", "$.a.b", "$.bb.c", "a", "$.a[x]", "$.\"a"}) {
    EXPECT_EQ(Patched(Replace(path)), kDamaged) << path;
  }
  EXPECT_EQ(Patched(Remove("$")), kDamaged);
}

}  // namespace
}  // namespace levada::mysql
