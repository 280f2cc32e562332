#include "transforms/transforms.h"

#include <fmt/ranges.h>

#include <cmath>
#include <random>

#include "base/result_matchers.h"
#include "config/yaml.h"
#include "model/column_view.h"
#include "model/rows_builder.h"
#include "transforms/columns.h"
#include "transforms/simple_condition.h"

namespace levada::transforms {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using ChangePtr = std::shared_ptr<const SchemaChange>;
using enum ValueType;

/// Passes `batch` through the YAML list of transforms.
Result<ChangeBatch> Through(const std::string& yaml, ChangeBatch batch = {}) {
  Problems problems;
  const auto transforms = MakeTransforms(ParseYaml(yaml, "p.yaml", problems).at(0).children, problems);
  if (!problems.empty()) return problems.errors().front();
  for (const auto& transform : transforms) batch = LEVADA_TRY(transform->Apply(std::move(batch)));
  return batch;
}

SchemaPtr Table(const std::string& name, const std::vector<std::string>& columns,
                std::vector<ForeignKey> foreign_keys = {}, ValueType type = kInt64) {
  std::vector<Column> made;
  made.reserve(columns.size());
  for (const std::string& column : columns) made.push_back(NewColumn(column, type));
  return TableSchema::Make({"shop", name}, std::move(made), {0}, std::move(foreign_keys));
}

/// One insert of nulls into each table.
ChangeBatch Inserts(const std::vector<SchemaPtr>& schemas) {
  ChangeBatch batch;
  for (const SchemaPtr& schema : schemas) {
    RowsBuilder builder(schema, 1);
    builder.AddImage();
    for (ColumnBuilder& column : builder.columns()) column.SetNull(0);
    batch.entries.emplace_back(RowRun{Op::kCreate, static_cast<std::uint32_t>(batch.tables.size()), 0, 1});
    batch.tables.push_back(std::move(builder).Finish());
  }
  return batch;
}

ChangeBatch Altering(SchemaChange change) {
  change.table = (change.after ? change.after : change.before)->name;
  change.statement = "ALTER TABLE";
  return {.entries = {std::make_shared<const SchemaChange>(std::move(change))}};
}

std::vector<std::string> Names(const SchemaPtr& schema) {
  std::vector<std::string> names;
  for (const Column& column : schema->columns) names.push_back(column.name);
  return names;
}

std::vector<std::string> RunsOf(const ChangeBatch& batch) {
  std::vector<std::string> runs;
  for (const Entry& entry : batch.entries) {
    const auto& run = std::get<RowRun>(entry);
    runs.push_back(fmt::format("{}:{}+{}", static_cast<int>(run.op), run.first_image, run.changes));
  }
  return runs;
}

TEST(Configuration, NamesWhatIsWrong) {
  for (const auto& [yaml, text] : std::vector<std::pair<std::string, std::string>>{
           {"[mask]", "one name and its value"},
           {"[{fliter: a}]", "did you mean 'filter'?"},
           {"[{filter: {were: a}}]", "did you mean 'where'?"},
           {"[{filter: 'a >'}]", "syntax error"},
           {"[{compute: {columns: {a: '1), (2'}}}]", "parentheses"},
           {"[{mask: {columns: a, method: hash}}]", "needs `secret`"},
           {"[{select: {tables: 'a_[0-9]+'}}]", "between slashes"},
           {"[{select: {tables: '/(/'}}]", "missing )"},
           {"[{route: '{tabel}'}]", "is not a table's name"},
           {"[{route: {tables: '/(a)/', to: '{2}'}}]", "the 1 groups"},
           {"[{sql: SELECT to_json(input) FROM input}]", "as one value"},
           {"[{flatten: a}]", "needs `members`"},
           {"[{exec: python3 a.py}]", "no shell"}}) {
    EXPECT_THAT(Through(yaml), FailsWith(ErrorKind::kConfig, text)) << yaml;
  }
}

TEST(Configuration, SuggestsTheColumnThatWasMeant) {
  for (const std::string step : {"select: amuont", "rename: {columns: {amuont: a}}", "filter: amuont > 1",
                                 "compute: {columns: {a: amuont}}", "route: {key: amuont}"}) {
    EXPECT_THAT(Through("- " + step, Inserts({Table("t", {"id", "amount"})})),
                FailsWith(ErrorKind::kConfig, "amount"))
        << step;
  }
}

TEST(Sql, RefusesQueriesThatDependOnWhereBatchesEnd) {
  for (const std::string query : {
           "SELECT count(*) FROM input",
           "SELECT geomean(id) FROM input",
           "SELECT id, 1 + MAX(id) FROM input",
           "SELECT id FROM input GROUP BY ALL",
           "SELECT row_number() OVER () FROM input",
           "SELECT DISTINCT id FROM input",
           "SELECT * FROM (SELECT * FROM input LIMIT 1)",
           "FROM input ORDER BY id",
           "FROM input USING SAMPLE 10%",
           "FROM input TABLESAMPLE 10%",
           "FROM input a, input b",
           "WITH r AS (FROM input) SELECT * FROM r WHERE id IN (SELECT id FROM r)",
           "SELECT (SELECT max(id) FROM input)",
           "FROM input UNION SELECT 1",
           "FROM range(3) r(id) LEFT JOIN input USING (id)",
           "FROM range(3) r(id) SEMI JOIN input USING (id)",
           "FROM input FULL JOIN range(3) r(id) USING (id)",
           "FROM input POSITIONAL JOIN range(3)",
           "SUMMARIZE FROM input",
           "SELECT __row__ AS n FROM input",
       }) {
    EXPECT_THAT(Through("- sql: " + query), FailsWith(ErrorKind::kConfig, "where batches end")) << query;
  }
}

TEST(Sql, TakesQueriesThatOnlyLookAsIfTheyDid) {
  for (const std::string query : {
           "SELECT id, 'count(*) ORDER BY' AS \"limit\" FROM input",
           "SELECT id, (SELECT sum(n) FROM unnest([id, 2]) u(n)) AS total FROM input",
           "SELECT i.* FROM input i WHERE id IN (SELECT DISTINCT range FROM range(9) LIMIT 5)",
           "SELECT id, list_transform([id], lambda x:x / 2) AS halves FROM input;",
       }) {
    EXPECT_THAT(Through("- sql: " + query, Inserts({Table("t", {"id"})})), Succeeds()) << query;
  }
}

TEST(Sql, ARowThatBecomesSeveralNeedsAKey) {
  EXPECT_THAT(Through("- sql: SELECT id, unnest([1, 2]) AS n FROM input", Inserts({Table("t", {"id"})})),
              FailsWith(ErrorKind::kConfig, "the same key"));
}

TEST(Keys, FollowTheirColumnsAndTables) {
  const SchemaPtr child =
      Table("items", {"id", "order_id"}, {{"fk", {"order_id"}, {"shop", "orders"}, {"id"}}});
  const auto result = Through(R"(
      - rename: {tables: orders, columns: {id: number}}
      - sql: {tables: items, query: 'SELECT o AS "Order", id FROM (SELECT id, order_id AS o FROM input)'}
      - route: lake.{table})",
                              Inserts({child}));
  ASSERT_THAT(result, Succeeds());
  const SchemaPtr& schema = result->tables.at(0).schema;
  EXPECT_THAT(Names(schema), ElementsAre("Order", "id"));
  EXPECT_THAT(schema->key, ElementsAre(1));
  EXPECT_THAT(schema->foreign_keys, ElementsAre(ForeignKey{"fk", {"Order"}, {"lake", "orders"}, {"number"}}));
}

TEST(Keys, AreLostOnlyOnPurpose) {
  const ChangeBatch batch = Inserts({Table("t", {"id", "a"})});
  for (const std::string step : {"select: a", "mask: id", "sql: SELECT id + 1 AS id FROM input"}) {
    EXPECT_THAT(Through("- " + step, batch), FailsWith(ErrorKind::kConfig, "the key's column id")) << step;
  }
  EXPECT_THAT(Through("- select: {columns: a, key: []}", batch).value().tables.at(0).schema->key, IsEmpty());
}

TEST(SchemaChanges, DescribeTheTransformedTable) {
  const auto result = Through("[{select: {drop: pin}}, {rename: {columns: {id: n}}}, {route: u}]",
                              Altering({.before = Table("t", {"id", "pin", "a"}),
                                        .after = Table("t", {"id", "pin", "b"}),
                                        .renamed_columns = {{"a", "b"}}}));
  const ChangePtr change = std::get<ChangePtr>(result.value().entries.at(0));
  EXPECT_EQ(change->table, (TableName{"shop", "u"}));
  EXPECT_THAT(Names(change->before), ElementsAre("n", "a"));
  EXPECT_THAT(Names(change->after), ElementsAre("n", "b"));
  EXPECT_THAT(change->renamed_columns, ElementsAre(std::pair<std::string, std::string>("a", "b")));
  EXPECT_EQ(change->statement, "");
}

TEST(SchemaChanges, ToADroppedColumnDoNotShow) {
  const ChangeBatch batch = Altering({.before = Table("t", {"id"}), .after = Table("t", {"id", "pin"})});
  EXPECT_THAT(Through("- select: id", batch).value().entries, IsEmpty());
  EXPECT_EQ(std::get<ChangePtr>(Through("- filter: id > 0", batch).value().entries.at(0))->statement,
            "ALTER TABLE");
}

TEST(Merges, WithholdWhatWouldDestroyOtherShards) {
  ChangeBatch batch = Altering({.before = Table("t_1", {"id"}), .dropped = true});
  batch.entries.emplace_back(Truncate{{"shop", "t_2"}});
  EXPECT_THAT(Through("- route: {to: t, merge: true}", batch).value().entries, IsEmpty());
}

TEST(Merges, LetNoRenamedColumnOutOfALaterStepsHiding) {
  const ChangeBatch batch = Altering({.before = Table("t_1", {"id", "pin"}),
                                      .after = Table("t_1", {"id", "code"}),
                                      .renamed_columns = {{"pin", "code"}}});
  const std::string merge = "- route: {to: t, merge: true}\n";
  for (const std::string step : {"- mask: {columns: pin, optional: true}", "- select: {drop: 'pin*'}"}) {
    EXPECT_THAT(Through(merge + step, batch), FailsWith(ErrorKind::kConfig, "became shop.t.code")) << step;
  }
  EXPECT_THAT(Through(merge + "- filter: id > 0", batch).value().entries, IsEmpty());
}

TEST(Merges, KeepACascadeToItsShard) {
  ChangeBatch batch = Inserts({Table("t_1", {"buyer"})});
  std::get<RowRun>(batch.entries.at(0)).op = Op::kCascadeDelete;
  EXPECT_THAT(Through("- route: {to: t, merge: true}", batch),
              FailsWith(ErrorKind::kConfig, "the rows of all"));
  EXPECT_THAT(
      Names(
          Through("- route: {to: t, merge: true, origin_column: shard}", batch).value().tables.at(0).schema),
      ElementsAre("buyer", "shard"));
}

TEST(Merges, RefuseShardsThatDisagree) {
  const std::string merge = "- route: {to: t, merge: true}";
  EXPECT_THAT(Through(merge, Inserts({Table("a", {"id"}), Table("b", {"id"}, {}, kText)})),
              FailsWith(ErrorKind::kConfig, "their columns id are bigint and longtext"));
  EXPECT_THAT(Through(merge, Inserts({Table("a", {"id"}), Table("b", {"code", "id"})})),
              FailsWith(ErrorKind::kConfig, "their keys are (id) and (code)"));
}

TEST(Mask, RedactsByCharactersAndHidesShortValuesWhole) {
  RowsBuilder builder(TableSchema::Make({"shop", "t"}, {NewColumn("name", kText)}), 2);
  for (const std::string_view name : {"张三丰é1", "张三é"})
    builder.columns()[0].SetBytes(builder.AddImage(), name);
  const auto result = Through("- mask: {columns: name, keep_first: 1, keep_last: 2}",
                              {{std::move(builder).Finish()}, {RowRun{Op::kCreate, 0, 0, 2}}});
  const ColumnView names = ColumnView::Of(result.value().tables.at(0), 0);
  EXPECT_EQ(names.BytesAt(0), "张****é1");
  EXPECT_EQ(names.BytesAt(1), "****");
}

TEST(Mask, ShowsNoValueThroughAChainOfForeignKeys) {
  const SchemaPtr cards = Table("cards", {"id", "holder"}, {{"a", {"holder"}, {"shop", "users"}, {"mail"}}});
  const SchemaPtr bills = Table("bills", {"id", "payer"}, {{"b", {"payer"}, {"shop", "cards"}, {"holder"}}});
  for (const ChangeBatch& batch : {Inserts({cards, bills}), Inserts({bills, cards})}) {
    EXPECT_THAT(Through("- mask: {tables: users, columns: mail}", batch),
                FailsWith(ErrorKind::kConfig, "shop.bills.payer would be shown"));
    const auto named =
        Through("- mask: {tables: [users, cards], columns: [mail, holder], optional: true}", batch);
    for (const TableRows& rows : named.value().tables) EXPECT_EQ(rows.schema->columns[1].type, kText);
  }
}

/// Random rows and simple conditions, from a few values each so that ties and edges are common.
class RandomConditions {
 public:
  explicit RandomConditions(unsigned seed) : chance_(seed) {}

  ChangeBatch Updates(std::uint32_t count) {
    Column state{.name = "e", .type = kEnum, .labels = {"b", "a", "é"}};
    const SchemaPtr schema = TableSchema::Make(
        {"shop", "t"}, {NewColumn("i", kInt8), NewColumn("u", kUInt64), NewColumn("d", kDecimal, 18, 2),
                        NewColumn("f", kDouble), NewColumn("s", kText), state, NewColumn("day", kDate),
                        NewColumn("wall", kDateTime), NewColumn("instant", kTimestamp)});
    RowsBuilder builder(schema, count * 2);
    while (builder.size() < count * 2) {
      const std::size_t image = builder.AddImage();
      for (std::size_t i = 0; i < schema->columns.size(); ++i)
        SetRandom(schema->columns[i], builder.columns()[i], image);
    }
    return {{std::move(builder).Finish()}, {RowRun{Op::kUpdate, 0, 0, count}}};
  }

  std::string Condition(int depth) {
    if (depth == 0) return Predicate();
    const std::string a = Condition(depth - 1);
    const std::string b = Condition(Pick({0, depth - 1}));
    return Pick({a + " AND " + b, a + " or " + b, "NOT " + a, "(" + a + ")", "not(" + a + " OR " + b + ")"});
  }

 private:
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[chance_() % choices.size()];
  }

  void SetRandom(const Column& column, ColumnBuilder& to, std::size_t image) {
    const bool is_moment = column.type == kDate || column.type == kDateTime || column.type == kTimestamp;
    if (chance_() % 5 == 0)
      return to.SetNote(image, is_moment ? Pick({Note(), Note::InvalidDate({})}) : Note());
    switch (column.type) {
      case kInt8:
        return to.Set(image, Pick<std::int8_t>({-128, -1, 0, 1, 127}));
      case kUInt64:
        return to.Set(image, Pick<std::uint64_t>({0, 1, 127, UINT64_MAX}));
      case kDecimal:
        return to.Set(image, Pick<std::int64_t>({-100, 0, 10, 100, 101, 999'999'999'999'999'999}));
      case kDouble:
        return to.Set(image, Pick<double>({-1, -0.0, 0.1, 1.005, 127, NAN, -INFINITY}));
      case kText:
        return to.SetBytes(image, Pick<std::string_view>({"", "a", "A", "a ", "it's", "é"}));
      case kEnum:
        return to.Set(image, Pick<std::uint16_t>({0, 1, 2, 3}));
      case kDate:
        return to.Set(image, Pick<std::int32_t>({-1, 0, 1}));
      default:
        return to.Set(image, Pick<std::int64_t>({-86'400'000'000, -1, 0, 1'000'000}));
    }
  }

  std::string Literal(const std::string& column) {
    if (column == "s" || column == "e") return Pick({"''", "'a'", "'A'", "'it''s'", "'é'", "'z'"});
    if (column == "day") return Pick({"'1969-12-31'", "'1970-01-01'"});
    if (column.size() > 1) return Pick({"'1969-12-31'", "'1970-01-01'", "'1970-01-01 00:00:01'"});
    return Pick({"-1", "0", "-0.0", "1", "0.1", "1.005", "1.01", "127", "128", "99999999999999"});
  }

  std::string Predicate() {
    const std::string column = Pick({"i", "u", "d", "f", "s", "e", "day", "wall", "instant"});
    const std::string sign = Pick({" = ", "<>", " != ", "<", " <= ", " > ", ">="});
    const std::string negation = Pick({"", " NOT"});
    const std::string a = Literal(column);
    const std::string b = Literal(column);
    return Pick({column + sign + a, a + sign + '"' + column + '"', column + " IS" + negation + " NULL",
                 column + negation + " IN (" + a + ", " + b + ")",
                 column + negation + " BETWEEN " + a + " AND " + b,
                 Pick({"i", "u"}) + sign + Pick({"u", "d"}), "s" + sign + "e"});
  }

  std::mt19937 chance_;
};

TEST(Filter, GivesWithoutDuckDbWhatDuckDbGives) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    RandomConditions random(seed);
    const ChangeBatch batch = random.Updates(100);
    const std::string condition = random.Condition(static_cast<int>(seed % 4));
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, condition));
    const std::optional<SimpleCondition> simple = SimpleCondition::Parse(condition);
    ASSERT_TRUE(simple && BindCondition(*simple, *batch.tables[0].schema));

    const auto in_duckdb = Through("- sql: |\n    FROM input WHERE " + condition, batch);
    ASSERT_THAT(in_duckdb, Succeeds());
    ASSERT_EQ(RunsOf(Through("- filter: |\n    " + condition, batch).value()), RunsOf(*in_duckdb));
  }
}

TEST(Filter, LeavesAnythingElseToDuckDb) {
  for (const std::string_view condition :
       {"a", "a = NULL", "a = true", "a > 1e3", "a > 1 -- note", "a = 'x", "(a = 1", "a.b = 1", "a + 1 > 2",
        "a IN (1, b)", "a IS TRUE", "a = 1 = b", "a = 'x' 'y'", "a = 1 AND", "a > --1", "a = -b",
        "a NOT NULL"}) {
    EXPECT_FALSE(SimpleCondition::Parse(condition)) << condition;
  }
}

}  // namespace
}  // namespace levada::transforms
