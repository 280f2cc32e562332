#include "connectors/sql/sink/emptying.h"

namespace levada::sql {

/// MySQL's TRUNCATE would commit, and PostgreSQL's would show older readers an empty table.
Result<void> DeleteAll(Tenure& tenure, const Target& target, std::string_view scope) {
  const Server& server = tenure.server();
  const auto has_any = [&](std::string_view rows) -> Result<bool> {
    const std::string query = fmt::format("SELECT 1 FROM {} LIMIT 1", rows);
    return LEVADA_TRY(QueryValue(*LEVADA_TRY(tenure.Writer()), query)).has_value();
  };
  const std::string rows =
      fmt::format("{}{}{}", server.Name(target.relation.schema->name), scope.empty() ? "" : " WHERE ", scope);
  for (const TableName& dependent : target.relatives.dependents) {
    if (!LEVADA_TRY(has_any(rows)) || !LEVADA_TRY(has_any(server.Name(dependent)))) continue;
    return Fail(ErrorKind::kConfig, "a foreign key would then delete or change rows of {}", dependent)
        .Hint("drop that foreign key; or, if those rows should go, delete them");
  }
  LEVADA_TRY(tenure.Execute("DELETE FROM " + rows));
  if (!LEVADA_TRY(has_any(rows))) return {};
  return Fail(ErrorKind::kConfig, "rows are left after a DELETE, and a new copy could double them")
      .Hint("drop the rule or the trigger that keeps them, or set on_delete=ignore");
}

}  // namespace levada::sql
