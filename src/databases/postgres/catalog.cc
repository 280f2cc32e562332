#include "databases/postgres/catalog.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/strings.h"
#include "databases/postgres/values.h"

namespace levada::postgres {
namespace {

constexpr sql::Engine kEngine = sql::Engine::kPostgres;

/// Resolves the domains of the columns that a query gives. An enum has a row for each label.
constexpr std::string_view kResolveTypes = R"(
WITH RECURSIVE c (place, name, type, modifier, required, generated, serial, has_default, collated) AS (
  {}
  UNION ALL
  SELECT place, name, typbasetype, CASE WHEN modifier < 0 THEN typtypmod ELSE modifier END, required, generated,
         serial, has_default OR typdefault IS NOT NULL, collated
  FROM c JOIN pg_type t ON t.oid = type AND typtype = 'd')
SELECT name, type, modifier, format_type(type, modifier), required, generated, serial, has_default, collname,
       enumlabel
FROM c JOIN pg_type t ON t.oid = type AND typtype <> 'd'
  LEFT JOIN pg_collation l ON l.oid = collated LEFT JOIN pg_enum ON enumtypid = type
ORDER BY place, enumsortorder)";

constexpr std::string_view kColumnsOfTable = R"(
SELECT attnum, attname, atttypid, atttypmod, attnotnull, attgenerated <> '',
       attidentity <> '' OR coalesce(pg_get_expr(adbin, adrelid) LIKE 'nextval(%', false), atthasdef, attcollation
FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped)";

constexpr std::string_view kIndexesOfTable = R"(
SELECT relname, indisunique, attname
FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am m ON m.oid = relam AND amname = 'btree'
  CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY AS part (number, place)
  JOIN pg_attribute ON attrelid = indrelid AND attnum = number
WHERE indrelid = {} AND indisvalid AND indpred IS NULL AND indexprs IS NULL AND place <= indnkeyatts
ORDER BY NOT indisprimary, relname, place)";

struct Columns {
  std::vector<Column> columns;
  std::vector<sql::ColumnFacts> facts;
};

Result<Columns> ReadColumns(Connection& connection, std::string_view select, const TableName& table,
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
  const std::vector<sql::TextRow> rows = LEVADA_TRY(connection.Query(fmt::format(kResolveTypes, select)));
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

Result<std::vector<sql::Index>> ReadIndexes(Connection& connection, std::string_view oid,
                                            const std::vector<Column>& columns) {
  std::vector<sql::Index> indexes;
  for (const sql::TextRow& row : LEVADA_TRY(connection.Query(fmt::format(kIndexesOfTable, oid)))) {
    if (indexes.empty() || indexes.back().name != row[0])
      indexes.push_back({.name = *row[0], .is_unique = row[1] == "t"});
    const auto column = std::ranges::find(columns, *row[2], &Column::name);
    if (column == columns.end()) return Fail(ErrorKind::kTransient, "it changed meanwhile");
    indexes.back().columns.push_back(static_cast<std::size_t>(column - columns.begin()));
  }
  return indexes;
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

Result<std::optional<sql::Relation>> Describe(Connection& connection, const TableName& table,
                                              const sql::TextColumns& as_text) {
  std::string from = sql::QuoteName(kEngine, table);
  const std::string name = LEVADA_TRY(sql::QuoteText(kEngine, from));
  const std::vector<sql::TextRow> found = LEVADA_TRY(connection.Query(fmt::format(
      "SELECT oid FROM pg_class WHERE oid = to_regclass({}) AND relkind IN ('r', 'p', 'v', 'm', 'f')",
      name)));
  if (found.empty()) return std::nullopt;
  const std::string& oid = *found[0][0];
  Columns read = LEVADA_TRY(ReadColumns(connection, fmt::format(kColumnsOfTable, oid), table, as_text));
  std::vector<sql::Index> indexes = LEVADA_TRY(ReadIndexes(connection, oid, read.columns));
  std::vector<std::size_t> key = sql::ChooseKey(read.columns, indexes);
  return sql::Relation{.schema = TableSchema::Make(table, std::move(read.columns), std::move(key)),
                       .facts = std::move(read.facts),
                       .indexes = std::move(indexes),
                       .from = std::move(from)};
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
    rows.push_back(fmt::format("({}, {}, {}::oid, {}, false, false, false, false, 0::oid)", rows.size(), name,
                               field.type, field.modifier));
  }
  Columns read =
      LEVADA_TRY(ReadColumns(connection, fmt::format("VALUES {}", fmt::join(rows, ", ")), as, as_text));
  return sql::Relation{.schema = TableSchema::Make(as, std::move(read.columns)),
                       .facts = std::move(read.facts),
                       .from = std::move(from)};
}

}  // namespace levada::postgres
