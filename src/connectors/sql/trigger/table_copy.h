#pragma once

#include <functional>
#include <span>
#include <string>

#include "connectors/sql/trigger/phrases.h"

namespace levada::sql::trigger {

/// Takes some rows, and the key after which a copy could go on. That is empty if it could not.
using RowsVisitor = std::function<Result<void>(Fetched rows, Names last_key)>;

/// Whether a long read of the table would keep the application from writing, and can be made in steps.
Result<bool> NeedsSteps(Session& session, const TableSchema& table);

/// Reads the rows whose keys come after `key`, or all if that is empty, about `bytes` at a time. It does so
/// by one statement, or else `in_steps`, holding nothing while `visit` runs.
Result<void> CopyRows(Session& session, const Relation& table, Names key, std::size_t bytes, bool in_steps,
                      const RowsVisitor& visit);

}  // namespace levada::sql::trigger
