#pragma once

#include <string>

#include "base/result.h"
#include "connectors/hudi/table/table.h"

namespace levada::hudi {

/// In a store, a table's last owner may only have stalled, and its last requests may arrive at any time. This
/// makes those that would show something to readers fail: it aborts the files that have markers, and removes
/// the drafts but that of the commit `decided`. True if one may have been published since the table was
/// opened.
Result<bool> RevokeUnfinished(const Table& table, const std::string& decided);

/// Aborts the unfinished files that have markers, in a store.
Result<void> RevokeMarked(const Table& table);

/// From table version 8 on, a commit's name has the time at which it was published. So both the last owner
/// and this one may have published `decided`. Follows the recovery, and leaves the name that `table` knows.
Result<void> RemoveSecondName(const Table& table, const std::string& decided);

}  // namespace levada::hudi
