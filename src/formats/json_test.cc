#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <array>
#include <limits>
#include <string>

#include "base/result_matchers.h"
#include "formats/formats.h"
#include "formats/plan_cache.h"
#include "model/cell.h"

namespace levada {
namespace {

using enum ValueType;

template <typename T>
std::string BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string Encode(ChangeBatch batch) {
  ByteBuffer out;
  EXPECT_THAT(MakeTemplateEncoder(RecordTemplate::FiveFields(), {})->Encode(batch, out), Succeeds());
  return std::string(out.view());
}

/// The text of the one value in `rows`.
std::string OnlyValue(TableRows rows) {
  const std::string line = Encode({{std::move(rows)}, {RowRun{.changes = 1}}});
  const std::size_t start = line.find(R"({"":)") + 4;
  return line.substr(start, line.rfind(R"(},"op")") - start);
}

std::string Value(const Column& column, const Cell& cell) {
  return OnlyValue(RowsFromCells(TableSchema::Make({"d", "t"}, {column}), {&cell, 1}));
}

TableRows Letters(std::initializer_list<Cell> cells) {
  return RowsFromCells(TableSchema::Make({"d", "t"}, {{.name = "a"}, {.name = "b"}}), cells);
}

TEST(Json, EachOperationPutsItsImagesInPlace) {
  const auto line = [](Op op) {
    return Encode({{Letters({"-", "-", "1", Note::Absent(), "2", Note()})},
                   {RowRun{.op = op, .first_image = 1, .changes = 1}}});
  };
  const auto expected = [](const std::string& rest) {
    return R"({"db":"d","tableName":"t","before":)" + rest + "}\n";
  };
  EXPECT_EQ(line(Op::kRead), expected(R"({},"after":{"a":"1"},"op":"READ")"));
  EXPECT_EQ(line(Op::kCreate), expected(R"({},"after":{"a":"1"},"op":"CREATE")"));
  EXPECT_EQ(line(Op::kUpdate), expected(R"({"a":"1"},"after":{"a":"2","b":null},"op":"UPDATE")"));
  EXPECT_EQ(line(Op::kDelete), expected(R"({"a":"1"},"after":{},"op":"DELETE")"));
  EXPECT_EQ(line(Op::kCascadeDelete), expected(R"({"a":"1"},"after":{},"op":"CASCADE_DELETE")"));
  EXPECT_EQ(line(Op::kCascadeUpdate),
            expected(R"({"a":"1"},"after":{"a":"2","b":null},"op":"CASCADE_UPDATE")"));
  EXPECT_EQ(line(Op::kCascadeSetNull),
            expected(R"({"a":"1"},"after":{"a":null,"b":null},"op":"CASCADE_SET_NULL")"));
}

TEST(Json, OnlyRowsAndTruncatesGiveLinesInTheOrderOfTheEntries) {
  ChangeBatch batch{{Letters({Note::Absent(), Note::Absent()}), Letters({Note::Absent(), "x"})},
                    {Begin{}, RowRun{.table = 1, .changes = 1}, Truncate{{"d\"", "t\xff"}},
                     RowRun{.changes = 1}, std::make_shared<const SchemaChange>(), Commit{}}};
  EXPECT_EQ(Encode(batch), R"({"db":"d","tableName":"t","before":{},"after":{"b":"x"},"op":"READ"}
{"db":"d\"","tableName":"t�","before":{},"after":{},"op":"TRUNCATE"}
{"db":"d","tableName":"t","before":{},"after":{},"op":"READ"}
)");
}

TEST(Json, NumbersAreExact) {
  EXPECT_EQ(Value({.type = kInt8}, "\x80"), "-128");
  EXPECT_EQ(Value({.type = kUInt64}, std::string(8, '\xff')), "18446744073709551615");
  EXPECT_EQ(Value({.type = kFloat}, BytesOf(1.1F)), "1.1");
  EXPECT_EQ(Value({.type = kDouble, .scale = 3}, BytesOf(1.5)), "1.500");
  for (const int precision : {18, 38, 65}) {
    const Column column{.type = kDecimal, .precision = precision, .scale = 2};
    EXPECT_EQ(Value(column, std::string(FixedWidth(column), '\xff')), "-0.01");
  }
}

TEST(Json, FloatsThatJsonCannotSayAreNamed) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  EXPECT_EQ(Value({.type = kDouble}, BytesOf(std::numeric_limits<double>::quiet_NaN())), R"("NaN")");
  EXPECT_EQ(Value({.type = kFloat}, BytesOf(-kInfinity)), R"("-Infinity")");
  EXPECT_EQ(Value({.type = kVector}, BytesOf(std::array{1.0F, kInfinity, 0.25F})), "[1,null,0.25]");
}

TEST(Json, AQuotedFloatThatIsNotFiniteIsQuotedOnce) {
  const std::string infinity = BytesOf(std::numeric_limits<double>::infinity());
  const Cell cell = infinity;
  ChangeBatch batch{{RowsFromCells(TableSchema::Make({}, {{.type = kDouble}}), {&cell, 1})},
                    {RowRun{.changes = 1}}};
  ByteBuffer out;
  ASSERT_THAT(MakeCanalEncoder({.style = {Dialect::kCanal}})->Encode(batch, out), Succeeds());
  EXPECT_TRUE(out.view().starts_with(R"({"data":[{"":"Infinity"}],)"));
}

TEST(Json, InvalidDatesAreShownAsStored) {
  EXPECT_EQ(Value({.type = kDate}, Note::InvalidDate({2023, 2, 31})), R"("2023-02-31")");
  EXPECT_EQ(Value({.type = kTimestamp, .scale = 2}, Note::InvalidDate({})), R"("0000-00-00 00:00:00.00")");
}

TEST(Json, LongValuesMakeTheirOwnRoom) {
  const std::string text(3000, 'U');
  EXPECT_EQ(Value({.type = kEnum, .labels = {text}}, BytesOf(std::uint16_t{1})), '"' + text + '"');
  EXPECT_EQ(Value({.type = kJson}, '"' + text + '"'), '"' + text + '"');
  EXPECT_EQ(Value({.type = kBytes}, text), '"' + std::string(4000, 'V') + '"');
}

TEST(Json, WritesArraysThatOthersBuilt) {
  const SchemaPtr schema = TableSchema::Make({"d", "t"}, {{.type = kText}});
  const auto offsets = arrow::Buffer::FromVector(std::vector<std::int32_t>{0, 1, 3});
  const auto text =
      arrow::ArrayData::Make(arrow::utf8(), 2, {nullptr, offsets, arrow::Buffer::FromString("ab\"")});
  EXPECT_EQ(OnlyValue({schema, arrow::RecordBatch::Make(schema->arrow_schema, 1, {text->Slice(1, 1)})}),
            R"("b\"")");
}

TEST(PlanCache, KeepsAPlanWhileItsSchemaLivesAndNotMuchLonger) {
  struct Plan {
    Plan(const TableSchema& schema, std::shared_ptr<int> counted)
        : table(schema.name.table), counter(std::move(counted)) {}
    std::string table;
    std::shared_ptr<int> counter;
  };
  const auto counter = std::make_shared<int>();
  PlanCache<Plan> cache;
  const SchemaPtr kept = TableSchema::Make({"d", "kept"}, {});
  const Plan* plan = &cache.Get(kept, counter);
  for (int i = 0; i < 1000; ++i) {
    ASSERT_EQ(cache.Get(TableSchema::Make({"d", std::to_string(i)}, {}), counter).table, std::to_string(i));
  }
  EXPECT_EQ(&cache.Get(kept, counter), plan);
  EXPECT_LT(counter.use_count(), 100);
}

}  // namespace
}  // namespace levada
