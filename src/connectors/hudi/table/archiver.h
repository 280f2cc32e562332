#pragma once

#include "base/result.h"
#include "connectors/hudi/table/cleaner.h"
#include "connectors/hudi/table/table.h"

namespace levada::hudi {

/// Moves old instants from the timeline to its archive, once there are enough of them. No write may
/// be pending.
Result<void> Archive(Table& table, const Retention& retention);

}  // namespace levada::hudi
