#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/format/layout.h"

/// What `hoodie.properties` says, in the words of table versions 6, 8 and 9.
namespace levada::hudi {

/// The value of `hoodie.` + `key`. Empty if there is none.
std::string_view Stated(const Properties& properties, std::string_view key);

/// Sets the keys that follow from the layout of a table that levada made, and leaves the others alone.
void Describe(const Layout& layout, Properties& properties);

/// The layout of another writer's table, as far as its properties tell. Fails, naming the feature, on a table
/// that levada cannot read.
Result<Layout> ForeignLayout(const Properties& properties);

/// Brings a stored layout up to date with what another writer may have changed since, as by an upgrade.
Result<void> FollowProperties(const Properties& properties, Layout& layout);

/// Fails, naming the feature, on a table that levada can read but not write.
Result<void> CheckWritable(const Properties& properties);

/// The partitions of the metadata table that a user asked for, and that take a full scan to build again.
std::vector<std::string> ChosenIndexes(const Properties& properties);

/// Says that there is no metadata table.
void DenyMetadataTable(Properties& properties);

}  // namespace levada::hudi
