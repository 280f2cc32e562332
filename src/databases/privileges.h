#pragma once

#include <cstdint>
#include <initializer_list>

#include "databases/session.h"

namespace levada::sql {

enum class Privilege : std::uint8_t { kSelect, kInsert, kUpdate, kDelete, kCreate, kTrigger };

/// Has the server say whether the account holds `privileges` on `table`, which need not exist, and uses none
/// of them. Those that it lacks make a kConfig error. MySQL has no way to be asked about kTrigger.
Result<void> CheckPrivileges(Session& session, const TableName& table,
                             std::initializer_list<Privilege> privileges);

/// The session's account, as GRANT takes it. Not for SQLite.
Result<std::string> QuoteAccount(Session& session);

}  // namespace levada::sql
