#pragma once

#include <set>
#include <string>
#include <vector>

#include "connectors/sql/trigger/cascades.h"
#include "databases/session.h"

/// What MySQL and MariaDB say of tables and triggers.
namespace levada::sql::trigger {

Result<Lineage> ReadLineage(Session& session, const TableName& table);

struct InstalledTrigger {
  TableName table;
  std::string name;
  std::string created;
};

/// Those whose names start with `prefix`, in `databases` or, if that is empty, in all.
Result<std::vector<InstalledTrigger>> ReadTriggers(Session& session, const std::string& prefix,
                                                   const std::set<std::string>& databases);

/// InnoDB's numbers for a table or for its partitions. What is truncated, dropped, exchanged or rebuilt loses
/// its number, which is the only trace that those leave. MySQL 8 adds a count of the columns that came and
/// went in place. Fails with kConfig for a table of another engine.
Result<std::vector<std::string>> ReadStorageIds(Session& session, const TableName& table);

/// `table`, to be read from its log, which holds each TIMESTAMP as a DATETIME in UTC.
Relation AsLogged(Relation table);

}  // namespace levada::sql::trigger
