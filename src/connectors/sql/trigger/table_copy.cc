#include "connectors/sql/trigger/table_copy.h"

#include <algorithm>

namespace levada::sql::trigger {
namespace {

bool IsResumable(const TableSchema& table) {
  const auto is_nullable = [&](std::size_t column) { return table.columns[column].nullable; };
  return !table.key.empty() && std::ranges::none_of(table.key, is_nullable);
}

Result<std::string> ClausesAfter(Engine engine, const TableSchema& table, const Names& key) {
  if (!IsResumable(table)) return std::string();
  // MySQL would answer a comparison of tuples by reading the index from its start.
  std::string later;
  for (std::size_t i = key.size(); i-- > 0;) {
    const Column& column = table.columns[table.key.at(i)];
    const std::string name = QuoteName(engine, column.name);
    const std::string value = LEVADA_TRY(QuoteAs(engine, column, key[i]));
    later = later.empty() ? fmt::format("t.{} > {}", name, value)
                          : fmt::format("t.{0} >= {1} AND (t.{0} > {1} OR {2})", name, value, later);
  }
  return fmt::format("AS t {}{} ORDER BY {}", key.empty() ? "" : "WHERE ", later,
                     ForEach(engine, KeyNames(table), "t.{0}"));
}

Result<Names> LastKey(Engine engine, const TableSchema& table, Scan& scan) {
  Names key;
  if (!IsResumable(table)) return key;
  const TableRows last = LEVADA_TRY(scan.Last());
  for (const std::size_t column : table.key)
    key.push_back(ValueText(engine, last, last.size() - 1, column).value_or(""));
  return key;
}

}  // namespace

Result<bool> NeedsSteps(Session& session, const TableSchema& table) {
  if (session.engine() != Engine::kSqlite || !IsResumable(table)) return false;
  return LEVADA_TRY(session.Query("PRAGMA journal_mode")).at(0).at(0) != "wal";
}

Result<void> CopyRows(Session& session, const Relation& table, Names key, std::size_t bytes, bool in_steps,
                      const RowsVisitor& visit) {
  std::unique_ptr<Scan> scan;
  while (true) {
    if (!scan)
      scan =
          LEVADA_TRY(session.Select(table, LEVADA_TRY(ClausesAfter(session.engine(), *table.schema, key))));
    std::optional<Fetched> rows = LEVADA_TRY(scan->Next(bytes));
    if (!rows) return {};
    key = LEVADA_TRY(LastKey(session.engine(), *table.schema, *scan));
    if (in_steps) scan.reset();
    LEVADA_TRY(visit(*std::move(rows), key));
  }
}

}  // namespace levada::sql::trigger
