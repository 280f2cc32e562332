#include "connectors/sql/sink/emptier.h"

#include <vector>

namespace levada::sql {
namespace {

/// The other tables that a deletion may change, by CASCADE, SET NULL or SET DEFAULT, at any remove.
constexpr std::string_view kReachedByDeletion = R"(
WITH RECURSIVE reached (id, loses_rows) AS (
  SELECT {0}::regclass::oid, true
  UNION SELECT conrelid, confdeltype = 'c' FROM pg_constraint JOIN reached ON confrelid = id AND loses_rows
  WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd') AND conparentid = 0)
SELECT DISTINCT nspname, relname
FROM reached JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace WHERE id <> {0}::regclass)";

/// Those that have rows.
Result<std::vector<TableName>> ListReached(Session& session, const std::string& table) {
  const std::string literal = LEVADA_TRY(QuoteText(Engine::kPostgres, table));
  std::vector<TableName> reached;
  for (const TextRow& row : LEVADA_TRY(session.Query(fmt::format(kReachedByDeletion, literal)))) {
    TableName name{*row[0], *row[1]};
    const std::string any = fmt::format("SELECT 1 FROM {} LIMIT 1", QuoteName(Engine::kPostgres, name));
    if (LEVADA_TRY(QueryValue(session, any))) reached.push_back(std::move(name));
  }
  return reached;
}

}  // namespace

/// MySQL's TRUNCATE would commit, and PostgreSQL's would show older readers an empty table.
Result<void> Emptier::Empty(const Target& target, std::string_view scope) {
  const TableName& name = target.relation.schema->name;
  const std::string table = tenure_.server().Name(name);
  std::vector<TableName> reached;
  if (target.has_foreign_keys) reached = LEVADA_TRY(ListReached(*LEVADA_TRY(tenure_.Writer()), table));
  const std::uint64_t deleted = LEVADA_TRY(
      tenure_.Execute(fmt::format("DELETE FROM {}{}{}", table, scope.empty() ? "" : " WHERE ", scope)));
  harmed_.erase(name);
  if (deleted == 0) return {};
  for (const TableName& other : reached) harmed_.emplace(other, name);
  return {};
}

Result<void> Emptier::CheckNoneHarmed() const {
  if (harmed_.empty()) return {};
  const auto& [child, parent] = *harmed_.begin();
  return Fail(ErrorKind::kConfig,
              "{} must be emptied, for a TRUNCATE or a new copy, but the target's foreign keys would then "
              "delete or "
              "change rows of {}",
              parent, child)
      .Hint("drop the foreign keys that lead from {} to it; levada carries out what the source's own do",
            child);
}

}  // namespace levada::sql
