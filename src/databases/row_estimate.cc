#include "databases/row_estimate.h"

#include <fmt/ranges.h>

#include <set>

#include "base/strings.h"
#include "databases/mysql/client/sql_text.h"

namespace levada::sql {
namespace {

/// The server opens only the tables that pass both lists.
std::string MySqlQuery(std::span<const TableName> tables) {
  std::set<std::string> databases;
  std::set<std::string> names;
  for (const TableName& name : tables) {
    databases.insert(mysql::QuoteText(name.database));
    names.insert(mysql::QuoteText(name.table));
  }
  return fmt::format(
      "SELECT TABLE_ROWS, TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES"
      " WHERE TABLE_SCHEMA IN ({}) AND TABLE_NAME IN ({})",
      fmt::join(databases, ", "), fmt::join(names, ", "));
}

Result<std::string> QueryFor(Engine engine, const TableName& table) {
  const std::string name = QuoteName(engine, table);
  switch (engine) {
    case Engine::kMySql:
      return MySqlQuery({&table, 1});
    case Engine::kPostgres:
      // Until a table is first analysed, only the count of its writes says.
      return fmt::format(
          "SELECT CASE WHEN reltuples > 0 THEN reltuples::bigint ELSE pg_stat_get_live_tuples(oid) END"
          " FROM pg_class WHERE oid = to_regclass({})",
          LEVADA_TRY(QuoteText(engine, name)));
    case Engine::kSqlite:
      // The span of the row ids, unless they are so sparse that the file could not hold as many rows.
      return fmt::format(
          "SELECT span FROM (SELECT (SELECT max(rowid) FROM {0}) - (SELECT min(rowid) FROM {0}) + 1 AS span),"
          " pragma_page_count, pragma_page_size WHERE span < page_count * page_size / 4",
          name);
  }
  std::unreachable();
}

/// A table with no statistics looks empty.
std::optional<std::uint64_t> CountIn(std::string_view text) {
  const std::optional<std::uint64_t> count = ParseNumber<std::uint64_t>(text);
  return count == 0 ? std::nullopt : count;
}

}  // namespace

std::optional<std::uint64_t> EstimateRows(Session& session, const Relation& relation) {
  if (relation.from.starts_with('(')) return std::nullopt;
  const Result<std::string> query = QueryFor(session.engine(), relation.schema->name);
  if (!query) return std::nullopt;
  const Result<std::vector<TextRow>> rows = session.Query(*query);
  return rows && !rows->empty() ? CountIn(rows->front().front().value_or("")) : std::nullopt;
}

std::map<TableName, std::uint64_t> EstimateRows(mysql::Connection& connection,
                                                std::span<const TableName> tables) {
  std::map<TableName, std::uint64_t> estimates;
  if (tables.empty()) return estimates;
  for (const mysql::Connection::Row& row :
       connection.Query(MySqlQuery(tables)).value_or(std::vector<mysql::Connection::Row>())) {
    if (const std::optional<std::uint64_t> count = CountIn(row.at(0)))
      estimates[{row.at(1), row.at(2)}] = *count;
  }
  return estimates;
}

}  // namespace levada::sql
