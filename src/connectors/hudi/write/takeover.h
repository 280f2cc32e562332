#pragma once

#include "base/result.h"
#include "connectors/hudi/settings.h"
#include "connectors/hudi/table/table.h"

namespace levada::hudi {

/// The layout with which to take over another writer's table: what its properties say, then what the settings
/// add, and the spelling of keys that its rows have. Fails unless that gives a sample of those rows the very
/// keys, directories and buckets that they have, since an upsert would otherwise miss them.
Result<Layout> LayoutForTakeover(const Table& table, const Settings& settings);

/// In a table that was taken over, adds the settings that each of Hudi's jobs may choose anew.
void FollowChoices(Table& table, const Settings& settings);

}  // namespace levada::hudi
