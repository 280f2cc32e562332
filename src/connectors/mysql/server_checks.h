#pragma once

#include <span>

#include "connectors/mysql/capture/schema_tracker.h"
#include "connectors/mysql/server.h"

/// What is checked before any data flows. Each failure is a kConfig error with the statement that mends it.
namespace levada::mysql {

/// That the server writes a binlog of rows that levada can read.
Result<void> CheckSettings(const Server& server);

/// That too, and that it logs every change to the captured tables as rows, and lets us ask about its log.
/// With `log_only`, a wildcard asks only for the databases that the server logs.
Result<void> CheckServer(Server& server, const TableFilter& filter, bool log_only);

/// That the account can see the databases that `filter` names. Returns warnings, as of patterns that match
/// nothing. With `must_exist`, a named database that is missing is an error too.
Result<std::vector<std::string>> CheckDatabases(Server& server, const TableFilter& filter,
                                                const Catalog& present, bool must_exist);

/// That the account can see, and the server logs, each table whose changes may cascade to a captured one.
Result<void> CheckAncestors(Server& server, const TableFilter& filter, const Catalog& present);

/// That the account can read every column of `tables`.
Result<void> CheckReadable(Server& server, const Catalog& present, std::span<const TableName> tables);

}  // namespace levada::mysql
