#include "connectors/sql/sink/server.h"

#include <chrono>

#include "base/strings.h"

namespace levada::sql {
namespace {

/// Asks twice, since one answer may be slow by chance.
Result<bool> IsFar(Session& session) {
  constexpr std::chrono::milliseconds kLongRoundTrip{2};
  for (int trial = 0; trial < 2; ++trial) {
    const auto asked = std::chrono::steady_clock::now();
    LEVADA_TRY(session.Execute("SELECT 1"));
    if (std::chrono::steady_clock::now() - asked < kLongRoundTrip) return false;
  }
  return true;
}

}  // namespace

Result<Server> Server::Of(Session& session) {
  Server server{.engine = session.engine(), .is_mariadb = session.is_mariadb()};
  server.folds_table_names = server.is_sqlite();
  server.is_far = !server.is_sqlite() && LEVADA_TRY(IsFar(session));
  if (!server.is_mysql()) return server;
  const Answers answers = LEVADA_TRY(
      session.QueryAll({{{"SELECT @@lower_case_table_names"},
                         {"SELECT MAX(COLLATION_NAME) FROM information_schema.COLLATIONS"
                          " WHERE COLLATION_NAME IN ('utf8mb4_0900_bin', 'utf8mb4_nopad_bin')"}}}));
  server.folds_table_names = answers[0].at(0).at(0) != "0";
  server.exact_collation = answers[1].at(0).at(0).value_or("");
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
