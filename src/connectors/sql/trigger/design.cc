#include "connectors/sql/trigger/design.h"

namespace levada::sql::trigger {

const Design& Design::Of(Engine engine) {
  if (engine == Engine::kMySql) return MySqlDesign();
  return engine == Engine::kPostgres ? PostgresDesign() : SqliteDesign();
}

}  // namespace levada::sql::trigger
