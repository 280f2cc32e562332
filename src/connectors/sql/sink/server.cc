#include "connectors/sql/sink/server.h"

#include "base/strings.h"

namespace levada::sql {

Result<Server> Server::Of(Session& session) {
  Server server{.engine = session.engine(), .is_mariadb = session.is_mariadb()};
  server.folds_table_names = server.is_sqlite();
  if (!server.is_mysql()) return server;
  server.folds_table_names = LEVADA_TRY(QueryValue(session, "SELECT @@lower_case_table_names")) != "0";
  const std::optional<std::string> exact =
      LEVADA_TRY(QueryValue(session,
                            "SELECT COLLATION_NAME FROM information_schema.COLLATIONS WHERE COLLATION_NAME "
                            "IN ('utf8mb4_0900_bin', 'utf8mb4_nopad_bin') ORDER BY 1 DESC"));
  server.exact_collation = exact.value_or("");
  return server;
}

TableName Server::Folded(const TableName& table) const {
  if (!folds_table_names) return table;
  return {is_sqlite() ? "" : AsciiLower(table.database), AsciiLower(table.table)};
}

Result<std::optional<std::string>> QueryValue(Session& session, std::string_view sql) {
  std::vector<TextRow> rows = LEVADA_TRY(session.Query(sql));
  if (rows.empty()) return std::nullopt;
  return std::move(rows.front().front());
}

bool MetDuplicate(const Session& session) {
  const std::string code = session.error_code();
  switch (session.engine()) {
    case Engine::kMySql:
      return code == "1062" || code == "1586";
    case Engine::kPostgres:
      return code == "23505";
    case Engine::kSqlite:
      return code == "1555" || code == "2067";
  }
  std::unreachable();
}

}  // namespace levada::sql
