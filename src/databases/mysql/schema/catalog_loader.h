#pragma once

#include "base/result.h"
#include "databases/mysql/client/connection.h"
#include "databases/mysql/schema/catalog.h"

namespace levada::mysql {

/// Reads every base table that the account can see, outside the server's own databases. The tables are not
/// read at one instant: the caller must doubt those that had DDL meanwhile.
Result<Catalog> LoadCatalog(Connection& connection);

/// Reads one table. The entry has no definition unless it is a base table that can be described.
Result<Catalog::Entry> LoadTable(Connection& connection, const TableName& table);

/// Whether the server keeps `database` for itself: mysql, sys, information_schema, performance_schema.
bool IsSystemDatabase(std::string_view database);

}  // namespace levada::mysql
