#pragma once

#include <string>

#include "base/result.h"
#include "databases/session.h"

namespace levada::sql {

/// What a sink must know of a database's make and settings.
struct Server {
  static Result<Server> Of(Session& session);

  [[nodiscard]] bool is_mysql() const { return engine == Engine::kMySql; }
  [[nodiscard]] bool is_postgres() const { return engine == Engine::kPostgres; }
  [[nodiscard]] bool is_sqlite() const { return engine == Engine::kSqlite; }

  [[nodiscard]] std::string Name(std::string_view name) const { return QuoteName(engine, name); }
  [[nodiscard]] std::string Name(const TableName& table) const { return QuoteName(engine, table); }

  /// One form for all the names that mean the same table.
  [[nodiscard]] TableName Folded(const TableName& table) const;

  Engine engine = Engine::kMySql;
  bool is_mariadb = false;
  bool folds_table_names = false;
  bool is_far = false;  ///< A round trip costs more than the quickest kinds of statement save.
  /// MySQL's collation that tells all texts apart, even by trailing blanks. Empty if it has none.
  std::string exact_collation;
};

/// The first value of a query's result. Nothing if it is NULL, or there is no row.
Result<std::optional<std::string>> QueryValue(Session& session, std::string_view sql);

/// Whether the session's last error was a duplicate in a unique index.
bool MetDuplicate(const Session& session);

}  // namespace levada::sql
