#pragma once

#include <map>
#include <span>
#include <string>

#include "base/result.h"
#include "connectors/hudi/format/timeline.h"

/// The archived instants of table versions 8 and 9: Parquet files in levels, which a manifest lists.
namespace levada::hudi {

/// Durably adds completed instants of `timeline`, oldest first, to the history in `directory`.
Result<void> AddToHistory(const Storage& storage, const std::string& directory, const Timeline& timeline,
                          std::span<const Event> events);

/// When each instant there completed, by its time.
Result<std::map<std::string, std::string>> ReadCompletions(const Storage& storage,
                                                           const std::string& directory);

}  // namespace levada::hudi
