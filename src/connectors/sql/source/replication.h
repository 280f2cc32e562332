#pragma once

#include "databases/session.h"

namespace levada::sql {

/// Whether a server that may be written to also applies the changes of another. MySQL tells only an account
/// that has PROCESS.
inline Result<bool> AppliesChanges(Session& session) {
  if (session.engine() == Engine::kSqlite) return false;
  const std::string_view appliers =
      session.engine() == Engine::kMySql
          ? "SELECT 1 FROM information_schema.processlist WHERE user = 'system user' AND command <> 'Daemon'"
          : "SELECT 1 FROM pg_subscription_rel LIMIT 1";
  return LEVADA_TRY(session.Execute(appliers)) > 0;
}

}  // namespace levada::sql
