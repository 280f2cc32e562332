#include "base/result_matchers.h"
#include "databases/mysql/rows/binlog_decoder.h"
#include "databases/mysql/rows/mariadb_values.h"
#include "databases/mysql/rows/scan_decoder.h"
#include "databases/mysql/rows/test_bytes.h"
#include "model/cell.h"

namespace levada::mysql {
namespace {

auto Refused(const char* text) { return FailsWith(ErrorKind::kBadData, text); }

struct LoggedTable {
  [[nodiscard]] BinlogDecoder Decoder(TextForm text = TextForm::kUtf8) const {
    const TableDef table{.name = {"d", "t"}, .columns = defined};
    return BinlogDecoder::Make({.columns = logged}, table, MakeSchema(table), text).value();
  }

  [[nodiscard]] Result<TableRows> Decode(std::string_view bytes, Op op = Op::kCreate,
                                         TextForm text = TextForm::kUtf8) const {
    const ByteBuffer padded = Padded(bytes);
    EventRows event{.op = op, .bytes = padded.view()};
    return Decoder(text).Decode({&event, 1});
  }

  std::vector<ColumnDef> defined;
  std::vector<MappedColumn> logged;
};

/// The start of an event for a table of one column, and of its first row.
std::string OneValue(const std::string& digits) { return Hex("01 01 00" + digits); }

LoggedTable NumberAndText(const std::string& charset = "utf8mb4") {
  return {{{.name = "n", .type = SqlType::kTinyInt},
           {.name = "s", .type = SqlType::kVarChar, .charset = charset}},
          {{.type = WireType::kTiny}, {.type = WireType::kVarChar, .length = 8}}};
}

Result<TableRows> Scan(const ColumnDef& column, WireType type, const std::string& value,
                       TextForm text = TextForm::kUtf8) {
  const TableDef table{.name = {"d", "t"}, .columns = {column}};
  const ResultField field{.type = std::to_underlying(type)};
  ScannedRows rows;
  rows.Append(Hex("00 00") + value);
  return ScanDecoder::Make(table, MakeSchema(table), text).value().Decode({&field, 1}, rows);
}

TEST(BinlogDecoder, EachEventHasItsOwnColumnsAndCount) {
  const ByteBuffer inserts = Padded(Hex("02 ff  00 01 0161  02 02"));
  const ByteBuffer update = Padded(Hex("02 01 02  00 01  00 0162"));
  std::array events{EventRows{.bytes = inserts.view()}, EventRows{.op = Op::kUpdate, .bytes = update.view()}};
  const TableRows rows = NumberAndText().Decoder().Decode(events).value();

  EXPECT_EQ(events[0].changes, 2);
  EXPECT_EQ(events[1].changes, 1);
  const std::vector<Cell> expected{"\1", "a", "\2", Note(), "\1", Note::Absent(), Note::Absent(), "b"};
  ASSERT_EQ(rows.size(), 4);
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_EQ(CellAt(rows, i / 2, i % 2), expected[i]) << i;
}

TEST(BinlogDecoder, ManyShortRowsMayFollowALongOneAndAreWeighed) {
  std::string bytes = Hex("02 03 00 01 08") + "12345678";
  bytes.append(100'000, '\3');
  EXPECT_EQ(NumberAndText().Decode(bytes).value().size(), 100'001);
  const ByteBuffer nulls = Padded(Hex("02 03") + std::string(1000, '\3'));
  EXPECT_GT(NumberAndText().Decoder().Weigh({.bytes = nulls.view()}),
            1000 * std::string(
                       R"({"db":"d","tableName":"t","before":{},"after":{"n":null,"s":null},"op":"CREATE"})")
                       .size());
}

TEST(BinlogDecoder, AnEventCutInsideARowOrMadeForOtherColumnsIsRefused) {
  const std::string update = Hex("02 03 03  00 01 0161  00 02 0162");
  ASSERT_THAT(NumberAndText().Decode(update, Op::kUpdate), Succeeds());
  for (std::size_t size = 4; size < update.size(); ++size) {
    EXPECT_THAT(NumberAndText().Decode(update.substr(0, size), Op::kUpdate), Refused("does not fit"));
  }
  EXPECT_THAT(NumberAndText().Decode(Hex("03 07 07")), Refused("does not fit"));
  EXPECT_THAT(NumberAndText().Decode(Hex("02 00 00")), Refused("does not fit"));
}

TEST(BinlogDecoder, AFloodOfNearlyEmptyRowsIsRefusedBeforeMemoryRunsOut) {
  const LoggedTable wide{std::vector<ColumnDef>(2000), std::vector<MappedColumn>(2000)};
  const std::string only_first_column = Hex("fc d007 01") + std::string(249, '\0');
  EXPECT_THAT(wide.Decode(only_first_column + std::string(1'000'000, '\1')), Refused("too many rows"));
}

TEST(BinlogDecoder, ACharacterSplitBetweenTwoValuesIsNotTakenForUtf8) {
  const TableRows rows = NumberAndText().Decode(Hex("02 03  01 01c3  01 01a9")).value();
  EXPECT_EQ(CellAt(rows, 0, 1), Cell("?"));
  EXPECT_EQ(CellAt(rows, 1, 1), Cell("?"));
}

TEST(Decoders, TextIsConvertedUnlessItsStoredFormIsAskedFor) {
  const LoggedTable table = NumberAndText("latin1");
  for (const auto& [form, text] : {std::pair(TextForm::kUtf8, "€"), std::pair(TextForm::kStored, "\x80")}) {
    EXPECT_EQ(CellAt(table.Decode(Hex("02 03 01 0180"), Op::kCreate, form).value(), 0, 1), Cell(text));
    EXPECT_EQ(CellAt(Scan(table.defined[1], WireType::kVarString, Hex("0180"), form).value(), 0, 0),
              Cell(text));
  }
}

TEST(Decoders, GiveTheSameBytesForTheSameValue) {
  const auto expect_same = [](const ColumnDef& column, const MappedColumn& logged, const std::string& stored,
                              WireType sent_as, const std::string& sent) {
    const TableRows streamed = LoggedTable{{column}, {logged}}.Decode(OneValue(stored)).value();
    const TableRows copied = Scan(column, sent_as, sent).value();
    EXPECT_EQ(CellAt(streamed, 0, 0), CellAt(copied, 0, 0)) << stored;
  };
  using enum WireType;
  expect_same({.type = SqlType::kMediumInt}, {.type = kInt24}, "feffff", kInt24, Hex("feffffff"));
  expect_same({.type = SqlType::kDecimal, .length = 14, .scale = 4},
              {.type = kDecimal, .length = 14, .scale = 4}, "7ef204c72dfb2d", kDecimal,
              "\x10-1234567890.1234");
  expect_same({.type = SqlType::kDecimal, .length = 20, .scale = 0}, {.type = kDecimal, .length = 20},
              "7ffffffffffffffffe", kDecimal, "\2-1");
  expect_same({.type = SqlType::kTime, .scale = 1}, {.type = kTime2, .scale = 1}, "7fffffce", kTime,
              Hex("0c 01 00000000 000000 20a10700"));
  expect_same({.type = SqlType::kTimestamp}, {.type = kTimestamp2}, "00000000", kTimestamp, Hex("00"));
  expect_same({.type = SqlType::kChar, .charset = "binary"}, {.type = kString, .length = 3}, "0161", kString,
              Hex("03 610000"));
  // The formats of MySQL before 5.6.
  expect_same({.type = SqlType::kTime}, {.type = kTime}, "25d8ff", kTime, Hex("08 01 00000000 010203"));
  expect_same({.type = SqlType::kTimestamp}, {.type = kTimestamp}, "01000000", kTimestamp,
              Hex("07 b2070101 000001"));
}

TEST(Decoders, RefuseMembersBeyondTheLabels) {
  const ColumnDef choice{.name = "e", .type = SqlType::kEnum, .labels = {"a", "b"}};
  const ColumnDef set{.name = "s", .type = SqlType::kSet, .labels = {"a", "b"}};
  const LoggedTable choices{{choice}, {{.type = WireType::kEnum, .length = 1}}};
  const LoggedTable sets{{set}, {{.type = WireType::kSet, .length = 1}}};
  EXPECT_THAT(choices.Decode(OneValue("02")), Succeeds());
  EXPECT_THAT(choices.Decode(OneValue("03")), Refused("column 'e' of d.t holds a member beyond the labels"));
  EXPECT_EQ(CellAt(sets.Decode(OneValue("03")).value(), 0, 0), Cell("a,b"));
  EXPECT_THAT(sets.Decode(OneValue("04")), Refused("beyond the labels"));
  EXPECT_THAT(Scan(choice, WireType::kLong, Hex("03000000")), Refused("beyond the labels"));
  EXPECT_THAT(Scan(set, WireType::kLong, Hex("04000000")), Refused("beyond the labels"));
}

TEST(BinlogDecoder, RefusesValuesThatTheirTypeCannotHold) {
  const LoggedTable decimals{{{.type = SqlType::kDecimal, .length = 2}},
                             {{.type = WireType::kDecimal, .length = 2}}};
  const LoggedTable dates{{{.type = SqlType::kDate}}, {{.type = WireType::kDate}}};
  EXPECT_THAT(decimals.Decode(OneValue("e4")), Refused("not a valid decimal"));
  EXPECT_THAT(dates.Decode(OneValue("a1d10f")), Refused("not a valid date"));
  EXPECT_EQ(CellAt(dates.Decode(OneValue("5fd00f")).value(), 0, 0), Cell(Note::InvalidDate({2024, 2, 31})));
}

TEST(ScanDecoder, RefusesAResultFromAnotherShapeOfTheTable) {
  EXPECT_THAT(Scan({.name = "n"}, WireType::kLongLong, std::string(8, '\0')), Refused("does not suit int"));
  EXPECT_THAT(Scan({.name = "n"}, WireType::kLong, "123"), Refused("does not fit"));
  for (const char* text : {"\0041.00", "\004100.", "\00510000", "\005100.0"}) {
    EXPECT_THAT(Scan({.type = SqlType::kDecimal, .length = 3, .scale = 1}, WireType::kDecimal, text),
                Refused("not a valid"));
  }
}

TEST(MariaDbValues, ACompressedValueCannotClaimMoreThanItCouldHold) {
  ByteBuffer out;
  EXPECT_FALSE(AppendUncompressed(Hex("8c ffffffff 4b0400"), UINT32_MAX, out));
  EXPECT_EQ(out.capacity(), 0);
  EXPECT_TRUE(AppendUncompressed(Hex("89 01 4b0400"), UINT32_MAX, out));
  EXPECT_EQ(out.view(), "a");
}

}  // namespace
}  // namespace levada::mysql
