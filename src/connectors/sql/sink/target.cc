#include "connectors/sql/sink/target.h"

#include <algorithm>

#include "connectors/sql/sink/mapping.h"
#include "databases/postgres/conditions.h"

namespace levada::sql {
namespace {

/// Queries of one table's catalog, in which {0} is its database and {1} its name.
/// In PostgreSQL {2} says that the table `t` is unlogged.
struct Catalog {
  /// No row if it is not there. Else whether it keeps what is committed and no more; whether it has loose
  /// collations; its comment.
  fmt::string_view facts;
  /// For each column of each index: the index, whether that is unique, whole and primary, and the column.
  fmt::string_view indexes;
};

constexpr Catalog kMySql{
    "SELECT COALESCE(e.TRANSACTIONS, 'YES') = 'YES', 0, t.TABLE_COMMENT FROM information_schema.TABLES t "
    "LEFT JOIN information_schema.ENGINES e ON e.ENGINE = t.ENGINE "
    "WHERE t.TABLE_SCHEMA = {0} AND t.TABLE_NAME = {1}",
    "SELECT INDEX_NAME, NON_UNIQUE = 0, SUB_PART IS NULL, INDEX_NAME = 'PRIMARY', COLUMN_NAME "
    "FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = {0} AND TABLE_NAME = {1} "
    "ORDER BY INDEX_NAME, SEQ_IN_INDEX"};

constexpr Catalog kPostgres{
    "SELECT (NOT {2})::int, "
    "EXISTS (SELECT FROM pg_attribute a JOIN pg_collation c ON c.oid = a.attcollation "
    "WHERE a.attrelid = t.oid AND NOT c.collisdeterministic)::int, '' "
    "FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace WHERE n.nspname = {0} AND t.relname = {1}",
    "SELECT c.relname, i.indisunique::int, (i.indpred IS NULL AND i.indimmediate AND i.indisvalid)::int, "
    "i.indisprimary::int, a.attname FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid "
    "JOIN pg_class t ON t.oid = i.indrelid JOIN pg_namespace n ON n.oid = t.relnamespace "
    "CROSS JOIN unnest(i.indkey::int2[]) WITH ORDINALITY k(number, place) "
    "LEFT JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = k.number "
    "WHERE n.nspname = {0} AND t.relname = {1} AND k.place <= i.indnkeyatts ORDER BY 1, k.place"};

constexpr Catalog kSqlite{
    "SELECT 1, max(sql LIKE '%collate%'), '' FROM sqlite_master WHERE tbl_name = {1} COLLATE NOCASE "
    "GROUP BY lower(tbl_name)",
    "SELECT l.name, l.\"unique\", NOT l.partial, 0, i.name, i.seqno "
    "FROM pragma_index_list({1}) l, pragma_index_info(l.name) i WHERE l.origin != 'pk' "
    "UNION ALL SELECT '', 1, 1, 1, name, pk FROM pragma_table_info({1}) WHERE pk > 0 ORDER BY 1, 6"};

Result<Request> About(const Session& session, const TableName& name, fmt::string_view query) {
  const std::string database = LEVADA_TRY(QuoteText(session.engine(), name.database));
  const std::string table = LEVADA_TRY(QuoteText(session.engine(), name.table));
  const std::string is_unlogged = postgres::IsUnlogged("t.oid");
  return Request{fmt::vformat(query, fmt::make_format_args(database, table, is_unlogged))};
}

std::vector<TargetIndex> IndexesFrom(const std::vector<TextRow>& parts, const TableSchema& table) {
  std::vector<TargetIndex> indexes;
  for (const TextRow& part : parts) {
    if (indexes.empty() || indexes.back().name != part[0])
      indexes.push_back({.name = *part[0], .is_unique = part[1] == "1", .is_primary = part[3] == "1"});
    const std::optional<std::size_t> column = part[4] ? ColumnNamed(table, *part[4]) : std::nullopt;
    if (column) indexes.back().columns.push_back(*column);
    if (!column || part[2] != "1") indexes.back().is_whole = false;
  }
  return indexes;
}

}  // namespace

Result<std::optional<Target>> Target::Inspect(Session& session, const Server& server, const TableName& name) {
  const Catalog& catalog = server.is_mysql() ? kMySql : (server.is_postgres() ? kPostgres : kSqlite);
  std::vector<Request> requests;
  requests.push_back(LEVADA_TRY(About(session, name, catalog.facts)));
  requests.push_back(LEVADA_TRY(About(session, name, catalog.indexes)));
  if (server.is_sqlite())
    requests.push_back(LEVADA_TRY(About(session, name, "SELECT name, type FROM pragma_table_info({1})")));
  if (server.is_postgres()) requests.push_back(LEVADA_TRY(Relatives::Ask(name)));
  const Answers answers = LEVADA_TRY(session.QueryAll(requests));
  const std::vector<TextRow>& found = answers[0];
  if (found.empty()) return std::nullopt;
  std::optional<Relation> relation = LEVADA_TRY(session.Describe(name));
  if (!relation) return std::nullopt;
  const TextRow& facts = found.front();
  if (facts[0] != "1" && server.is_postgres()) {
    return Fail(ErrorKind::kConfig, "{} is UNLOGGED, wholly or in part, so a crash would lose its rows", name)
        .Hint("ALTER TABLE ... SET LOGGED, on it or on each such partition");
  }
  if (facts[0] != "1") {
    return Fail(ErrorKind::kConfig, "the storage engine of {} has no transactions", name)
        .Hint("ALTER TABLE {} ENGINE = InnoDB", server.Name(name));
  }

  Target target{.relation = *std::move(relation), .is_marked = facts[2] == kMySqlMark};
  target.indexes = IndexesFrom(answers[1], *target.relation.schema);
  for (std::size_t i = 0; i < target.columns().size(); ++i) {
    const Column& column = target.columns()[i];
    target.types.push_back(Type::Parse(server, column.source_type, column.labels));
    const std::string& collation = target.relation.facts[i].collation;
    target.has_loose_collation.push_back(server.is_mysql() ? !collation.ends_with("_0900_bin") &&
                                                                 !collation.ends_with("_nopad_bin")
                                                           : facts[1] == "1");
  }
  // Only a lax session writes an ENUM's invalid value, so the sink must be sure of all else in the row.
  const auto is_narrow = [](const ColumnFacts& column) {
    return !column.collation.empty() && column.collation != "binary" &&
           !column.collation.starts_with("utf8mb4");
  };
  const bool may_be_lax = target.is_marked && std::ranges::none_of(target.relation.facts, is_narrow);
  for (Type& type : target.types) {
    if (type.kind == Type::Kind::kEnum && may_be_lax) type.labels.emplace_back();
  }
  if (server.is_postgres()) target.relatives = Relatives::From(answers[2]);
  if (server.is_sqlite()) {
    for (const TextRow& row : answers[2]) {
      if (const auto column = ColumnNamed(*target.relation.schema, *row[0]))
        target.types[*column] = Type::Parse(server, row[1].value_or(""));
    }
  }
  return target;
}

bool Target::IsLoose(std::size_t column) const {
  const Type& type = types[column];
  return type.name == "citext" || (type.kind == Type::Kind::kText && has_loose_collation[column]);
}

Result<std::string> MySqlDefinition(Session& session, const TableName& name) {
  const std::vector<TextRow> rows =
      LEVADA_TRY(session.Query("SHOW CREATE TABLE " + QuoteName(Engine::kMySql, name)));
  return rows.at(0).at(1).value_or("");
}

}  // namespace levada::sql
