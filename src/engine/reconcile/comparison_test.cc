#include "engine/reconcile/comparison.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <set>

#include "base/result_matchers.h"
#include "base/scratch_directory.h"
#include "engine/reconcile/conversion.h"
#include "engine/reconcile/mending.h"

namespace levada::reconcile {
namespace {

using enum ValueType;
using Value = std::optional<std::string>;
using Row = std::array<Value, 3>;
using Rows = std::vector<Row>;

const Column kAnyText{.type = kText};

SchemaPtr Shape(ValueType number, std::vector<std::size_t> key) {
  return TableSchema::Make({"shop", "t"}, {{.name = "n", .type = number}, {.name = "a"}, {.name = "b"}},
                           std::move(key));
}

TableRows ToTable(const SchemaPtr& schema, std::span<const Row> rows) {
  std::vector<std::string> room(rows.size() * 3);
  std::vector<Cell> cells;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const Cell text = row[column] ? Cell(*row[column]) : Cell(Note());
      cells.push_back(Convert(kAnyText, text, schema->columns[column], room[cells.size()]).value());
    }
  }
  return RowsFromCells(schema, cells);
}

Row ToRow(const TableRows& rows, std::size_t image) {
  Row row;
  for (std::size_t column = 0; column < row.size(); ++column) {
    const Cell cell = CellAt(rows, image, column);
    if (cell != Cell(Note())) row[column] = TextOf(rows.schema->columns[column], cell);
  }
  return row;
}

TableScan ScanOf(const SchemaPtr& schema, const Rows& rows, std::size_t batch) {
  return [=](std::size_t /*bytes*/, const RowsTaker& take) -> Result<void> {
    for (std::size_t at = 0; at < rows.size(); at += batch) {
      LEVADA_TRY(take(ToTable(schema, std::span(rows).subspan(at, std::min(batch, rows.size() - at)))));
    }
    return {};
  };
}

class OnePlace final : public KeptTables {
 public:
  [[nodiscard]] Result<std::string> PlaceOf(const TableName& /*table*/) const override { return "copy"; }
  Result<KeptTable> Open(const SchemaPtr& /*fed*/, const std::stop_token& /*stop*/) override {
    return KeptTable{};
  }
};

class ComparisonTest : public testing::Test {
 protected:
  Result<Differences> Compare(const SourceTable& source, const KeptTable& kept,
                              std::size_t memory = 1 << 20) {
    const std::vector<Destination> destinations = LEVADA_TRY(Destination::FindAll({source}, {}, OnePlace()));
    return Comparer(directory_ / "spill", memory, {})
        .Compare(destinations.at(0), kept, {.allows_any_order = true});
  }

 private:
  ScratchDirectory directory_;
};

/// Applies changes as a sink does that has no index, and checks that each before image is a row it has.
std::size_t Mend(Rows& table, Differences differences, const std::vector<std::size_t>& key) {
  std::size_t changes = 0;
  const auto apply = [&](Parcel parcel) -> Result<void> {
    const ChangeBatch batch = LEVADA_TRY(parcel.decode());
    const auto& run = std::get<RowRun>(batch.entries.at(0));
    for (std::uint32_t change = 0; change < run.changes; ++change, ++changes) {
      const Row row = ToRow(batch.tables[0], change * ImagesPerChange(run.op));
      const auto same_key = [&](const Row& other) {
        return std::ranges::all_of(key, [&](std::size_t column) { return other[column] == row[column]; });
      };
      const auto found = std::ranges::find(table, row);
      if (run.op == Op::kCreate) {
        EXPECT_TRUE(key.empty() || std::ranges::none_of(table, same_key));
        table.push_back(row);
      } else if (run.op == Op::kDelete && !key.empty()) {
        std::erase_if(table, same_key);
      } else if (found == table.end()) {
        return Fail(ErrorKind::kFailed, "a before image is no row of the table");
      } else if (run.op == Op::kDelete) {
        table.erase(found);
      } else {
        *found = ToRow(batch.tables[0], (2 * change) + 1);
        EXPECT_TRUE(same_key(*found) && *found != row);
      }
    }
    return {};
  };
  const Mending mending{std::move(differences)};
  EXPECT_THAT(EmitChanges({&mending, 1}, {}, apply), Succeeds());
  return changes;
}

TEST_F(ComparisonTest, MendsAnyDriftInAnyOrderWithAlmostNoMemory) {
  const std::vector<Value> texts{std::nullopt,        "", " ", "NULL", "a", "A", "a ", "a-b", "ab", "b",
                                 std::string(1, '\0')};
  const std::vector<std::vector<std::size_t>> keys{{}, {0}, {1, 0}, {1, 2}};
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](std::size_t limit) { return random() % limit; };
    const std::vector<std::size_t>& key = keys[seed % keys.size()];
    const int numbers = key.empty() ? 3 : 400;
    const auto any_row = [&] {
      return Row{std::to_string(static_cast<int>(below(numbers)) - (numbers / 2)), texts[below(texts.size())],
                 texts[below(texts.size())]};
    };

    Rows source;
    std::set<Row> taken;
    for (std::size_t left = below(200); left > 0; --left) {
      const Row row = any_row();
      Row identity;
      for (const std::size_t column : key) identity[column] = row[column];
      if (taken.insert(identity).second || key.empty()) source.push_back(row);
    }
    Rows copy;
    const std::size_t calm = std::array{4, 30, 1000}[below(3)];
    for (Row row : source) {
      if (below(calm) == 0) copy.push_back(row);
      if (below(calm) == 0) copy.push_back(any_row());
      if (below(calm) == 0) row[1 + below(2)] = texts[below(texts.size())];
      if (below(calm) != 0) copy.push_back(row);
    }
    if (below(2) == 0) std::ranges::shuffle(copy, random);
    if (below(10) == 0) copy.clear();

    const SchemaPtr fed = Shape(kInt32, key);
    const SchemaPtr stored = Shape(std::array{kInt32, kInt64, kDouble, kText}[below(4)], {});
    const std::size_t memory = std::array{1, 3000, 30'000, 1'000'000}[below(4)];
    const auto compare = [&] {
      return Compare({fed, ScanOf(fed, source, 1 + below(40))},
                     {.schema = stored,
                      .scan = ScanOf(stored, copy, 1 + below(40)),
                      .key = KeyNames(*fed),
                      .is_verbatim = true},
                     memory);
    };
    Result<Differences> found = compare();
    ASSERT_THAT(found, Succeeds());
    EXPECT_EQ(found->fed_rows, source.size());
    EXPECT_EQ(found->kept_rows, copy.size());
    const bool was_equal =
        std::multiset<Row>(std::from_range, copy) == std::multiset<Row>(std::from_range, source);
    EXPECT_EQ(Mend(copy, *std::move(found), key) == 0, was_equal);
    ASSERT_EQ(std::multiset<Row>(std::from_range, copy), std::multiset<Row>(std::from_range, source));
    EXPECT_EQ(compare().value().total(), 0);
  }
}

TEST_F(ComparisonTest, NamesAKeyThatTheSourceHasTwiceWhateverTheCopyHolds) {
  const SchemaPtr schema = Shape(kInt32, {0});
  const Rows source{{"1", "a", "a"}, {"7", "a", "a"}, {"7", "b", "b"}};
  for (const Rows& copy : {Rows{}, Rows{source[1]}, source}) {
    EXPECT_THAT(Compare({schema, ScanOf(schema, source, 2)}, {schema, ScanOf(schema, copy, 2), {"n"}}),
                FailsWith(ErrorKind::kBadData, "2 rows of the source have the key n=7"));
  }
}

TEST_F(ComparisonTest, FailsIfEitherScanEndsEarly) {
  const SchemaPtr schema = Shape(kInt32, {0});
  Rows rows;
  for (int n = 0; n < 100; ++n) rows.push_back({std::to_string(n), "a", "b"});
  const TableScan whole = ScanOf(schema, rows, 1);
  const TableScan cut = [&](std::size_t bytes, const RowsTaker& take) -> Result<void> {
    LEVADA_TRY(ScanOf(schema, {rows[0]}, 1)(bytes, take));
    return Fail(ErrorKind::kTransient, "the connection was lost");
  };
  EXPECT_THAT(Compare({schema, cut}, {schema, whole, {"n"}}), FailsWith(ErrorKind::kTransient, "lost"));
  EXPECT_THAT(Compare({schema, whole}, {schema, cut, {"n"}}), FailsWith(ErrorKind::kTransient, "lost"));
}

TEST_F(ComparisonTest, AValueThatTheSourceCouldNotHoldDiffersEvenFromNull) {
  const SchemaPtr fed = Shape(kInt8, {1});
  const SchemaPtr stored = Shape(kText, {});
  const Rows source{{"44", "a", ""}, {std::nullopt, "b", ""}, {"1", "c", ""}, {"2", "d", ""}};
  const Rows copy{{"300", "a", ""}, {"x", "b", ""}, {"1.5", "c", ""}, {"2.0", "d", ""}};
  const Result<Differences> found =
      Compare({fed, ScanOf(fed, source, 9)}, {stored, ScanOf(stored, copy, 9), {"a"}});
  ASSERT_THAT(found, Succeeds());
  EXPECT_EQ(found->count(Fault::kChanged), 3);
  EXPECT_EQ(found->total(), 3);
}

TEST(ConversionTest, KeepsAValueOrRefusesIt) {
  const auto via = [](const Column& column, std::string_view text) -> Value {
    std::string room;
    return Convert(kAnyText, text, column, room).transform([&](const Cell& cell) {
      return TextOf(column, cell);
    });
  };
  const Column money{.type = kDecimal, .precision = 5, .scale = 2};
  EXPECT_EQ(via(money, "-1.500"), "-1.50");
  EXPECT_EQ(via(money, "1e+2"), "100.00");
  EXPECT_EQ(via({.type = kUInt64}, "18446744073709551615"), "18446744073709551615");
  EXPECT_EQ(via({.type = kInt64}, "-9223372036854775808"), "-9223372036854775808");
  EXPECT_EQ(via({.type = kDateTime}, "2024-02-29T01:02:03.25Z"), "2024-02-29 01:02:03.250000");
  EXPECT_EQ(via({.type = kDate}, "0000-00-00 00:00:00"), "0000-00-00");
  EXPECT_EQ(via({.type = kTime}, "-838:59:59"), "-838:59:59");
  for (const char* text : {"1.505", "1000", "", ".", "1e", "e1", "1e999999999", "--1"}) {
    EXPECT_EQ(via(money, text), std::nullopt) << text;
  }
  EXPECT_EQ(via({.type = kUInt64}, "-1"), std::nullopt);
  EXPECT_EQ(via({.type = kInt64}, "9223372036854775808"), std::nullopt);
  EXPECT_EQ(via({.type = kDate}, "2024-01-01 00:00:01"), std::nullopt);
  EXPECT_EQ(via({.type = kDateTime}, "2024-01-01 03:00:00+02:00"), "2024-01-01 01:00:00");
}

TEST(ConversionTest, DocumentsAreEqualWhateverTheirSpelling) {
  EXPECT_EQ(CanonicalDocument(R"({"b": [1.10, 1e2], "a": "\u00e9"})"),
            CanonicalDocument(R"({"a":"é","b":[1.1,100]})"));
  EXPECT_NE(CanonicalDocument("[1, 2]"), CanonicalDocument("[2, 1]"));
  EXPECT_NE(CanonicalDocument("[[1], 2]"), CanonicalDocument("[[1, 2]]"));
  EXPECT_NE(CanonicalDocument(R"("null")"), CanonicalDocument("null"));
  EXPECT_EQ(CanonicalDocument("{"), std::nullopt);
}

TEST(DeletionLimitTest, AllowsHalfOrAFewButNeverAllOfAnEmptiedSource) {
  EXPECT_THAT(DeletionLimit().Check("t", 500, 1000, 500), Succeeds());
  EXPECT_THAT(DeletionLimit().Check("t", 501, 1000, 499), FailsWith(ErrorKind::kFailed, "501 of the 1000"));
  EXPECT_THAT(DeletionLimit().Check("t", 2, 3, 1), Succeeds());
  EXPECT_THAT(DeletionLimit().Check("t", 1, 1, 0), FailsWith(ErrorKind::kFailed, "empty"));
  EXPECT_THAT(DeletionLimit::Parse("100%")->Check("t", 9, 9, 0), Succeeds());
  EXPECT_THAT(DeletionLimit::Parse("0")->Check("t", 1, 99, 98), FailsWith(ErrorKind::kFailed, "refusing"));
  for (const char* text : {"", "%", "101%", "-1", "nan%", "half"})
    EXPECT_FALSE(DeletionLimit::Parse(text)) << text;
}

}  // namespace
}  // namespace levada::reconcile
