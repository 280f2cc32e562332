#include "databases/mysql/rows/table_map.h"

#include <functional>

#include "base/result_matchers.h"
#include "databases/mysql/rows/test_bytes.h"

namespace levada::mysql {
namespace {

constexpr ServerVersion kMySql{.number = 80402};
constexpr ServerVersion kMariaDb{.mariadb = true, .number = 101106};

/// d.t (y YEAR, n INT UNSIGNED PRIMARY KEY, c CHAR(100) CHARSET utf8mb4, e ENUM('é') CHARSET latin1)
std::string Bare() { return Hex("016400 017400 04 0d03fefe 04 ee90 f701 0d"); }
std::string Minimal() { return Bare() + Hex("0101c0 02012d"); }
std::string Full() { return Minimal() + Hex("0408 0179 016e 0163 0165 0a0108 06030101e9 080101 6302abcd"); }

TableDef Definition() {
  return {.name = {"d", "t"},
          .columns = {{.name = "y", .type = SqlType::kYear},
                      {.name = "n", .type = SqlType::kInt, .is_unsigned = true, .nullable = false},
                      {.name = "c", .type = SqlType::kChar, .length = 100, .charset = "utf8mb4"},
                      {.name = "e", .type = SqlType::kEnum, .charset = "latin1", .labels = {"é"}}},
          .unique_keys = {{.name = "PRIMARY", .columns = {"n"}}}};
}

Result<TableDefPtr> Confirm(std::string_view body, const std::function<void(TableDef&)>& edit,
                            ServerVersion version = kMySql) {
  TableDef table = Definition();
  edit(table);
  return LEVADA_TRY(TableMap::Parse(body, version)).Confirm(std::make_shared<const TableDef>(table));
}

auto IsRefusedAs(const char* text) { return FailsWith(ErrorKind::kBadData, text); }

TEST(TableMap, OnlyFullMetadataDescribesTheTable) {
  const TableDefPtr described = TableMap::Parse(Full(), kMySql).value().Describe();
  ASSERT_NE(described, nullptr);
  EXPECT_EQ(*described, Definition());
  EXPECT_EQ(TableMap::Parse(Minimal(), kMySql).value().Describe(), nullptr);
}

TEST(TableMap, ABinaryColumnThatMayBeAUuidIsNotDescribed) {
  const std::string body = Hex("016400 017400 01 fe 02 fe10 00 02013f 04020175");
  EXPECT_NE(TableMap::Parse(body, kMySql).value().Describe(), nullptr);
  EXPECT_EQ(TableMap::Parse(body, kMariaDb).value().Describe(), nullptr);
}

TEST(TableMap, ConfirmsTheRightDefinitionWithAnyMetadata) {
  for (const std::string& body : {Bare(), Minimal(), Full()})
    EXPECT_THAT(Confirm(body, [](TableDef&) {}), Succeeds());
}

TEST(TableMap, NamesEachKindOfDifference) {
  EXPECT_THAT(Confirm(Bare(), [](TableDef& t) { t.columns.pop_back(); }),
              IsRefusedAs("4 columns in the binlog, and 3"));
  EXPECT_THAT(Confirm(Bare(), [](TableDef& t) { t.columns[1].type = SqlType::kBigInt; }),
              IsRefusedAs("column 'n' of d.t: its type is int in the binlog, and bigint"));
  EXPECT_THAT(Confirm(Bare(), [](TableDef& t) { t.columns[2].length = 99; }),
              IsRefusedAs("is 400 in the binlog"));
  EXPECT_THAT(Confirm(Minimal(), [](TableDef& t) { t.columns[1].is_unsigned = false; }),
              IsRefusedAs("its sign"));
  EXPECT_THAT(Confirm(Minimal(), [](TableDef& t) { t.columns[2].charset = "utf32"; }),
              IsRefusedAs("its character set"));
  EXPECT_THAT(Confirm(Full(), [](TableDef& t) { t.columns[0].name = "x"; }), IsRefusedAs("its name is y"));
  EXPECT_THAT(Confirm(Full(), [](TableDef& t) { t.columns[3].labels = {"e"}; }),
              IsRefusedAs("its label is é"));
}

TEST(TableMap, AnUnknownCharacterSetIsFilledInOrRefused) {
  const auto forget = [](TableDef& table) { table.columns[2].charset.clear(); };
  EXPECT_EQ(Confirm(Minimal(), forget).value()->columns[2].charset, "utf8mb4");
  EXPECT_THAT(Confirm(Bare(), forget), IsRefusedAs("character set is not known"));
}

TEST(TableMap, AnExtraColumnPassesOnlyAsTheHashOfALongKey) {
  const std::string with_bigint = Hex("016400 017400 05 0d03fefe08 04 ee90 f701 1d");
  const auto add_long_key = [](TableDef& t) {
    t.unique_keys.push_back({.columns = {"c"}, .is_prefix = true});
  };
  EXPECT_THAT(Confirm(with_bigint, add_long_key, kMariaDb), Succeeds());
  EXPECT_THAT(Confirm(with_bigint, add_long_key, kMySql), IsRefusedAs("5 columns"));
  EXPECT_THAT(Confirm(with_bigint, [](TableDef&) {}, kMariaDb), IsRefusedAs("5 columns"));
  EXPECT_THAT(Confirm(with_bigint + Hex("0101c0"), add_long_key, kMariaDb), IsRefusedAs("5 columns"));
  EXPECT_THAT(Confirm(with_bigint + Hex("040a 0179 016e 0163 0165 0178"), add_long_key, kMariaDb),
              IsRefusedAs("5 columns"));
}

TEST(TableMap, DamageIsAnErrorButTheNameCanStillBeRead) {
  for (std::size_t size = 0; size < Bare().size(); ++size) {
    EXPECT_THAT(TableMap::Parse(Bare().substr(0, size), kMySql), IsRefusedAs(""));
  }
  EXPECT_THAT(TableMap::Parse(Bare() + Hex("03022d2d"), kMySql), IsRefusedAs("damaged"));
  const std::string unknown_type = Hex("016400 017400 01 63 00 00");
  EXPECT_THAT(TableMap::Parse(unknown_type, kMySql), IsRefusedAs("type 99"));
  EXPECT_EQ(TableMap::ParseName(unknown_type).value(), (TableName{"d", "t"}));
}

}  // namespace
}  // namespace levada::mysql
