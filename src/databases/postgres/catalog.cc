#include "databases/postgres/catalog.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"
#include "databases/postgres/values.h"

namespace levada::postgres {
namespace {

constexpr sql::Engine kEngine = sql::Engine::kPostgres;

/// Resolves the domains of the columns that a query gives. An enum has a row for each label.
constexpr std::string_view kResolveTypes = R"(
WITH RECURSIVE c (nth, place, name, type, modifier, required, generated, serial, has_default, collated) AS (
  {}
  UNION ALL
  SELECT nth, place, name, typbasetype, CASE WHEN modifier < 0 THEN typtypmod ELSE modifier END, required,
         generated, serial, has_default OR typdefault IS NOT NULL, collated
  FROM c JOIN pg_type t ON t.oid = type AND typtype = 'd')
SELECT name, type, modifier, format_type(type, modifier), required, generated, serial, has_default, collname,
       enumlabel, nth
FROM c JOIN pg_type t ON t.oid = type AND typtype <> 'd'
  LEFT JOIN pg_collation l ON l.oid = collated LEFT JOIN pg_enum ON enumtypid = type
ORDER BY nth, place, enumsortorder)";

/// Those of a list of names that are there. The queries below select from it, and give `nth` last.
constexpr std::string_view kWanted = R"(
unnest(ARRAY[{}]) WITH ORDINALITY AS wanted (quoted, nth)
  JOIN pg_class r ON r.oid = to_regclass(quoted) AND r.relkind IN ('r', 'p', 'v', 'm', 'f'))";

constexpr std::string_view kColumnsOfTables = R"(
SELECT nth, attnum, attname, atttypid, atttypmod, attnotnull, attgenerated <> '',
       attidentity <> '' OR coalesce(pg_get_expr(adbin, adrelid) LIKE 'nextval(%', false), atthasdef, attcollation
FROM {} JOIN pg_attribute ON attrelid = r.oid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE attnum > 0 AND NOT attisdropped)";

constexpr std::string_view kIndexesOfTables = R"(
SELECT c.relname, indisunique, attname, nth
FROM {} JOIN pg_index ON indrelid = r.oid
  JOIN pg_class c ON c.oid = indexrelid JOIN pg_am m ON m.oid = c.relam AND amname = 'btree'
  CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY AS part (number, place)
  JOIN pg_attribute ON attrelid = indrelid AND attnum = number
WHERE indisvalid AND indpred IS NULL AND indexprs IS NULL AND place <= indnkeyatts
ORDER BY nth, NOT indisprimary, c.relname, place)";

/// Takes from the start of `rows` those about the `nth` table, which counts from 1.
std::span<const sql::TextRow> TakeRowsOf(std::size_t nth, std::span<const sql::TextRow>& rows) {
  const auto end = std::ranges::find_if(
      rows, [number = std::to_string(nth)](const sql::TextRow& row) { return row.back() != number; });
  return {std::exchange(rows, {end, rows.end()}).begin(), end};
}

struct Columns {
  std::vector<Column> columns;
  std::vector<sql::ColumnFacts> facts;
};

Result<Columns> ColumnsIn(std::span<const sql::TextRow> rows, const TableName& table,
                          const sql::TextColumns& as_text) {
  enum Field : std::uint8_t {
    kName,
    kOid,
    kModifier,
    kTypeName,
    kRequired,
    kGenerated,
    kSerial,
    kDefault,
    kCollation,
    kLabel
  };
  Columns read;
  for (auto next = rows.begin(); next != rows.end();) {
    const sql::TextRow& row = *next;
    Type type{.oid = ParseNumber<std::uint32_t>(*row[kOid]).value_or(0),
              .modifier = ParseNumber<int>(*row[kModifier]).value_or(-1),
              .name = *row[kTypeName]};
    for (; next != rows.end() && (*next)[kName] == row[kName]; ++next) {
      if ((*next)[kLabel]) type.labels.push_back(*(*next)[kLabel]);
    }
    Column& column =
        read.columns.emplace_back(ColumnOf(std::move(type), as_text.Contains(table, *row[kName])));
    column.name = *row[kName];
    column.nullable = row[kRequired] != "t";
    read.facts.push_back({.is_generated = row[kGenerated] == "t",
                          .is_serial = row[kSerial] == "t",
                          .has_default = row[kDefault] == "t",
                          .collation = row[kCollation].value_or("")});
  }
  if (read.columns.empty()) return Fail(ErrorKind::kConfig, "{} has no column", table);
  return read;
}

Result<std::vector<sql::Index>> IndexesIn(std::span<const sql::TextRow> rows,
                                          const std::vector<Column>& columns) {
  std::vector<sql::Index> indexes;
  for (const sql::TextRow& row : rows) {
    if (indexes.empty() || indexes.back().name != row[0])
      indexes.push_back({.name = *row[0], .is_unique = row[1] == "t"});
    const auto column = std::ranges::find(columns, *row[2], &Column::name);
    if (column == columns.end()) return Fail(ErrorKind::kTransient, "it changed meanwhile");
    indexes.back().columns.push_back(static_cast<std::size_t>(column - columns.begin()));
  }
  return indexes;
}

Result<sql::Relation> RelationOf(const TableName& table, std::span<const sql::TextRow> column_rows,
                                 std::span<const sql::TextRow> index_rows, const sql::TextColumns& as_text) {
  Columns read = LEVADA_TRY(ColumnsIn(column_rows, table, as_text));
  std::vector<sql::Index> indexes = LEVADA_TRY(IndexesIn(index_rows, read.columns));
  std::vector<std::size_t> key = sql::ChooseKey(read.columns, indexes);
  return sql::Relation{.schema = TableSchema::Make(table, std::move(read.columns), std::move(key)),
                       .facts = std::move(read.facts),
                       .indexes = std::move(indexes),
                       .from = sql::QuoteName(kEngine, table)};
}

}  // namespace

Result<std::vector<TableName>> ListTables(Connection& connection) {
  std::vector<TableName> tables;
  for (const sql::TextRow& row : LEVADA_TRY(connection.Query(
           "SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace"
           " WHERE relkind IN ('r', 'p') AND NOT relispartition AND nspname !~ "
           "'^(pg_|information_schema$)'"))) {
    tables.emplace_back(*row[0], *row[1]);
  }
  return tables;
}

Result<std::vector<std::optional<sql::Relation>>> Describe(Connection& connection,
                                                           std::span<const TableName> tables,
                                                           const sql::TextColumns& as_text) {
  std::vector<std::optional<sql::Relation>> relations(tables.size());
  if (tables.empty()) return relations;
  std::vector<std::string> names;
  for (const TableName& table : tables)
    names.push_back(LEVADA_TRY(sql::QuoteText(kEngine, sql::QuoteName(kEngine, table))));
  const std::string wanted = fmt::format(kWanted, fmt::join(names, ", "));
  const sql::Request roll_call{fmt::format("SELECT r.oid, nth FROM {} ORDER BY nth", wanted)};
  const auto requests =
      std::to_array<sql::Request>({roll_call,
                                   {fmt::format(kResolveTypes, fmt::format(kColumnsOfTables, wanted))},
                                   {fmt::format(kIndexesOfTables, wanted)},
                                   roll_call});
  // Each statement looks the names up anew, and tables may be made, dropped or swapped between them.
  sql::Answers answers;
  while (answers.empty() || answers.front() != answers.back()) {
    answers = LEVADA_TRY(connection.QueryAll(requests).While(
        "describing {}{}", tables.front(), tables.size() > 1 ? " and the other tables" : ""));
  }

  std::span<const sql::TextRow> present = answers[0];
  std::span<const sql::TextRow> columns = answers[1];
  std::span<const sql::TextRow> indexes = answers[2];
  for (std::size_t i = 0; i < tables.size(); ++i) {
    Result<sql::Relation> relation =
        RelationOf(tables[i], TakeRowsOf(i + 1, columns), TakeRowsOf(i + 1, indexes), as_text);
    if (!TakeRowsOf(i + 1, present).empty())
      relations[i] = LEVADA_TRY(std::move(relation).While("describing {}", tables[i]));
  }
  return relations;
}

Result<sql::Relation> DescribeQuery(Connection& connection, std::string_view query, const TableName& as,
                                    const sql::TextColumns& as_text) {
  std::string from = sql::Subquery(kEngine, query, as.table);
  const std::vector<ResultField> fields = LEVADA_TRY(connection.Describe("SELECT * FROM " + from));
  std::vector<std::string> rows;
  for (const ResultField& field : fields) {
    if (std::ranges::count(fields, field.name, &ResultField::name) > 1)
      return Fail(ErrorKind::kConfig, "it has two columns called '{}'", field.name).Hint("name them with AS");
    const std::string name = LEVADA_TRY(sql::QuoteText(kEngine, field.name));
    rows.push_back(fmt::format("(1, {}, {}, {}::oid, {}, false, false, false, false, 0::oid)", rows.size(),
                               name, field.type, field.modifier));
  }
  const std::string resolving = fmt::format(kResolveTypes, fmt::format("VALUES {}", fmt::join(rows, ", ")));
  Columns read = LEVADA_TRY(ColumnsIn(LEVADA_TRY(connection.Query(resolving)), as, as_text));
  return sql::Relation{.schema = TableSchema::Make(as, std::move(read.columns)),
                       .facts = std::move(read.facts),
                       .from = std::move(from)};
}

}  // namespace levada::postgres
