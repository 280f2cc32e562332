#include "connectors/sql/sink/emptying.h"

namespace levada::sql {

Result<bool> Emptier::HasAny(std::string_view rows) {
  const std::string query = fmt::format("SELECT 1 FROM {} LIMIT 1", rows);
  return LEVADA_TRY(QueryValue(*LEVADA_TRY(tenure_.Writer()), query)).has_value();
}

/// The dependents that have rows, and theirs in turn.
Result<std::set<TableName>> Emptier::Reached(const Relatives& relatives) {
  std::set<TableName> reached;
  std::vector<TableName> waiting = relatives.dependents;
  while (!waiting.empty()) {
    const TableName table = std::move(waiting.back());
    waiting.pop_back();
    if (reached.contains(table) || !LEVADA_TRY(HasAny(tenure_.server().Name(table)))) continue;
    reached.insert(table);
    const Request request = LEVADA_TRY(Relatives::Ask(table));
    waiting.append_range(Relatives::From(LEVADA_TRY(tenure_.reader().Query(request.sql))).dependents);
  }
  return reached;
}

/// MySQL's TRUNCATE would commit, and PostgreSQL's would show older readers an empty table.
Result<void> Emptier::Empty(const Target& target, std::string_view scope) {
  const TableName& name = target.relation.schema->name;
  const std::string rows =
      fmt::format("{}{}{}", tenure_.server().Name(name), scope.empty() ? "" : " WHERE ", scope);
  if (!target.relatives.dependents.empty() && LEVADA_TRY(HasAny(rows))) {
    for (const TableName& table : LEVADA_TRY(Reached(target.relatives))) harmed_.try_emplace(table, name);
  }
  LEVADA_TRY(tenure_.Execute("DELETE FROM " + rows));
  if (LEVADA_TRY(HasAny(rows))) {
    return Fail(ErrorKind::kConfig, "rows are left after a DELETE, and a new copy could double them")
        .Hint("drop the rule or the trigger that keeps them, or set on_delete=ignore");
  }
  if (!scope.empty()) return {};
  harmed_.erase(name);
  for (const TableName& part : target.relatives.descendants) harmed_.erase(part);
  return {};
}

Result<void> Emptier::CheckHarmless() const {
  if (harmed_.empty()) return {};
  const auto& [table, emptied] = *harmed_.begin();
  return Fail(ErrorKind::kConfig, "a foreign key would then delete or change rows of {}", table)
      .While("emptying {}", emptied)
      .Hint("drop that foreign key; or, if those rows should go, delete them");
}

}  // namespace levada::sql
