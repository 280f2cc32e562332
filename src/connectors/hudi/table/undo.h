#pragma once

#include <string>

#include "base/result.h"
#include "connectors/hudi/table/table.h"

/// Both may be cut short by a crash and done again. Table::Load must follow.
namespace levada::hudi {

/// Finishes or rolls back whatever a dead writer left pending, whoever it was. The write at `decided` is
/// published, since the journal says that it has happened.
Result<void> Recover(Table& table, const std::string& decided);

/// Takes back every write after `time`, the newest first, so that a reader always sees some earlier state.
Result<void> RestoreTo(Table& table, const std::string& time);

}  // namespace levada::hudi
