#include "databases/database.h"

#include <utility>

#include "databases/mysql/server_options.h"
#include "databases/postgres/postgres_database.h"
#include "databases/sqlite/sqlite_database.h"

namespace levada::sql {

std::unique_ptr<DatabaseOptions> DatabaseOptions::Make(Engine engine) {
  switch (engine) {
    case Engine::kMySql:
      return std::make_unique<mysql::ServerOptions>();
    case Engine::kPostgres:
      return postgres::MakeOptions();
    case Engine::kSqlite:
      return sqlite::MakeOptions();
  }
  std::unreachable();
}

}  // namespace levada::sql
