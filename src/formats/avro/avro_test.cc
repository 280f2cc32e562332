#include <arrow/array/array_base.h>
#include <arrow/type.h>

#include <string>
#include <vector>

#include "base/result_matchers.h"
#include "formats/avro/columns.h"
#include "formats/avro/container.h"
#include "formats/avro/documents.h"
#include "formats/avro/nested.h"
#include "formats/avro/row_reader.h"
#include "formats/avro/row_writer.h"

namespace levada::avro {
namespace {

using enum ErrorKind;

constexpr std::string_view kEverything = R"({"type":"record","name":"all","namespace":"a.b","fields":[
  {"name":"flag","type":"boolean"}, {"name":"small","type":"int"}, {"name":"big","type":["long","null"]},
  {"name":"single","type":"float"}, {"name":"real","type":"double"}, {"name":"text","type":"string"},
  {"name":"blob","type":"bytes"}, {"name":"pair","type":{"type":"fixed","name":"two","size":2}},
  {"name":"again","type":"two"}, {"name":"suit","type":{"type":"enum","name":"suit","symbols":["A","B"]}},
  {"name":"money","type":{"type":"bytes","logicalType":"decimal","precision":40,"scale":2}},
  {"name":"day","type":{"type":"int","logicalType":"date"}},
  {"name":"clock","type":{"type":"int","logicalType":"time-millis"}},
  {"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},
  {"name":"tags","type":{"type":"map","values":{"type":"array","items":["null","long"]}}},
  {"name":"place","type":["null",{"type":"record","name":"place","namespace":"c","fields":[
    {"name":"fare","type":{"type":"bytes","logicalType":"decimal","precision":5,"scale":2}},
    {"name":"any","type":["long","string"]}]}],"default":null}]})";

constexpr std::string_view kDocument =
    R"({"flag":true,"small":-7,"big":-9223372036854775808,"single":0.1,"real":"NaN","text":"a\"é\n",)"
    R"("blob":"AP8=","pair":"YWI=","again":"Y2Q=","suit":"B","money":-12345678901234567890123456789012345678.90,)"
    R"("day":"1969-12-31","clock":"01:02:03.120","at":"2024-02-29 01:02:03.000004",)"
    R"("tags":{"x":[1,null],"y":[]},"place":{"fare":-1.50,"any":"7"}})";

TypePtr Parsed(std::string_view schema) { return ParseSchema(schema).value(); }

Result<std::string> ReadAs(std::string_view reader, std::string_view writer, std::string_view document) {
  const TypePtr from = Parsed(writer), to = Parsed(reader);
  ByteBuffer datum, out;
  LEVADA_TRY(DocumentToDatum(*from, document, datum));
  ByteReader in(datum.view());
  LEVADA_TRY(LEVADA_TRY(Resolution::Make(*from, *to, ExtraFields::kRefuse)).ToDocument(in, out));
  return std::string(out.view());
}

Result<std::string> Echo(std::string_view schema, std::string_view document) {
  return ReadAs(schema, schema, document);
}

TEST(AvroTest, EveryTypeComesBackFromAContainerFile) {
  const std::vector<std::string> documents(2, std::string(kDocument));
  EXPECT_EQ(ReadDocuments(WriteDocuments(*Parsed(kEverything), documents).value()).value(), documents);
}

TEST(AvroTest, APrintedSchemaParsesToTheSame) {
  const std::string printed = PrintSchema(*Parsed(kEverything));
  EXPECT_EQ(PrintSchema(*Parsed(printed)), printed);
}

TEST(AvroTest, EveryTypeComesBackFromColumns) {
  const TypePtr type = Parsed(kEverything);
  const SchemaPtr table = TableSchema::Make({}, ColumnsOf(*type));
  ByteBuffer datum, again;
  ASSERT_THAT(DocumentToDatum(*type, kDocument, datum), Succeeds());
  ByteReader in(datum.view());
  RowsBuilder builder(table, 1);
  ASSERT_THAT(RowReader::Make(type, type).value().Read(in, builder), Succeeds());
  const TableRows rows = std::move(builder).Finish();

  ASSERT_THAT(RowWriter::Make(*table, type).value().Write(RowWriter::ViewsOf(rows), 0, again), Succeeds());
  EXPECT_EQ(again.view(), datum.view());
  const TypePtr sparks = RecordOf(*table, "hoodie.t.t_record").value();
  EXPECT_THAT(PrintSchema(*sparks), testing::HasSubstr(R"("namespace":"hoodie.t.t_record.place.fare")"));
  EXPECT_THAT(RowWriter::Make(*table, sparks).value().Write(RowWriter::ViewsOf(rows), 0, again), Succeeds());
}

TEST(AvroTest, EveryTypeComesBackFromArrow) {
  const SchemaPtr table = TableSchema::Make({}, {ColumnOf("all", *Parsed(kEverything))});
  RowsBuilder builder(table, 2);
  builder.columns()[0].SetNull(builder.AddImage());
  builder.columns()[0].SetBytes(builder.AddImage(), kDocument);
  const TableRows rows = std::move(builder).Finish();
  const TypePtr type = TypeOf(table->columns[0], "row").value();

  const auto array = DocumentsToArrow(*type, ColumnView::Of(rows, 0), 2).value();
  ASSERT_TRUE(array->ValidateFull().ok());
  EXPECT_TRUE(array->IsNull(0));
  ByteBuffer out;
  ASSERT_THAT(ArrowToDocument(*type, *array, 1, out), Succeeds());
  std::string in_micros(kDocument);
  EXPECT_EQ(out.view(), in_micros.insert(in_micros.find(".120") + 4, "000"));
}

TEST(AvroTest, NoValueIsRoundedOrCutToFit) {
  constexpr std::string_view kMoney = R"({"type":"bytes","logicalType":"decimal","precision":4,"scale":2})";
  constexpr std::string_view kMillis = R"({"type":"long","logicalType":"timestamp-millis"})";
  EXPECT_EQ(Echo(kMoney, "1.2e1").value(), "12.00");
  EXPECT_THAT(Echo(kMoney, "1.234"), FailsWith(kBadData, "after the point"));
  EXPECT_THAT(Echo(kMoney, "100"), FailsWith(kBadData, "too large"));
  EXPECT_EQ(Echo(R"("long")", "1.0e3").value(), "1000");
  EXPECT_THAT(Echo(R"("long")", "9223372036854775808"), FailsWith(kBadData, "too large"));
  EXPECT_THAT(Echo(R"("int")", "2147483648"), FailsWith(kBadData, "too large"));
  EXPECT_THAT(Echo(R"("double")", "9007199254740993"), FailsWith(kBadData, "more digits"));
  EXPECT_THAT(Echo(R"("string")", "1"), FailsWith(kBadData, "expected string, not a number"));
  EXPECT_THAT(Echo(R"("string")", R"("\ud800")"), FailsWith(kBadData, "JSON"));
  EXPECT_EQ(Echo(kMillis, R"("2024-03-01T00:30:00.5+01:00")").value(), R"("2024-02-29 23:30:00.500")");
  EXPECT_THAT(Echo(kMillis, R"("2024-03-01T00:30:00.0001Z")"), FailsWith(kBadData, "finer"));
  EXPECT_THAT(Echo(kMillis, R"("2023-02-29")"), FailsWith(kBadData, "not a valid"));
}

TEST(AvroTest, AUnionTakesTheBranchThatHoldsTheValue) {
  EXPECT_EQ(Echo(R"(["float","double"])", "0.123456789012").value(), "0.123456789012");
  EXPECT_EQ(Echo(R"(["int",{"type":"array","items":"float"}])", "[0.123456789]").value(), "[0.12345679]");
  EXPECT_EQ(Echo(R"(["null","string"])", R"({"string":"a"})").value(), R"("a")");
  EXPECT_THAT(Echo(R"(["int","string"])", "[]"), FailsWith(kBadData, "expected int or string"));
}

TEST(AvroTest, UnionsWithinUnionsTakeNoTimeToChoose) {
  std::string schema = R"("int")", document = "1";
  for (int level = 0; level < 30; ++level) {
    schema = fmt::format(R"(["int",{{"type":"array","items":{}}}])", schema);
    document = fmt::format("[{}]", document);
  }
  EXPECT_EQ(Echo(schema, document).value(), document);
  EXPECT_THAT(Echo(schema, "[" + document + "]"), FailsWith(kBadData, "expected int or array"));
}

TEST(AvroTest, AReaderReordersPromotesAndFillsButDropsNothing) {
  constexpr std::string_view kOld =
      R"({"type":"record","name":"r","fields":[{"name":"a","type":"int"},{"name":"b","type":"float"}]})";
  constexpr std::string_view kNew = R"({"type":"record","name":"s","fields":[
      {"name":"c","type":"bytes","default":"\u00ff"},{"name":"z","aliases":["b"],"type":["null","double"]},
      {"name":"a","type":"long"}]})";
  EXPECT_EQ(ReadAs(kNew, kOld, R"({"b":0.5,"a":1})").value(), R"({"c":"/w==","z":0.5,"a":1})");
  EXPECT_THAT(ReadAs(kOld, kNew, R"({"a":1})"), FailsWith(kBadData, "field c is not in the schema"));
}

TEST(AvroTest, AFieldIsFoundByItsNameBeforeAnotherIsByItsAlias) {
  const TypePtr record = Parsed(R"({"type":"record","name":"r","fields":[
      {"name":"a","aliases":["b","old"],"type":"int"},{"name":"b","aliases":["old"],"type":"int"}]})");
  for (const std::size_t hint : {0U, 1U, 2U}) {
    EXPECT_EQ(FindField(*record, "a", hint), 0);
    EXPECT_EQ(FindField(*record, "b", hint), 1);
    EXPECT_EQ(FindField(*record, "old", hint), 0);
    EXPECT_EQ(FindField(*record, "none", hint), 2);
  }
  Type shorter = *record;
  shorter.fields.erase(shorter.fields.begin());
  EXPECT_EQ(FindField(*Make(shorter), "old"), 0);
  EXPECT_EQ(FindField(*Make(shorter), "a"), 1);
}

TEST(AvroTest, ARecursiveSchemaIsRefusedByName) {
  EXPECT_THAT(ParseSchema(R"({"type":"record","name":"n","fields":[{"name":"next","type":["null","n"]}]})"),
              FailsWith(kBadData, "'n' contains itself"));
}

}  // namespace
}  // namespace levada::avro
