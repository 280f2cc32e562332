#pragma once

#include <memory>

#include "connectors/hudi/location.h"
#include "connectors/hudi/settings.h"
#include "connectors/hudi/store/storage.h"
#include "engine/kept_tables.h"

namespace levada::hudi {

/// The tables of a Hudi sink as of their newest commits. It takes no lock. The arguments must outlive it.
std::unique_ptr<KeptTables> MakeKeptTables(const Storage& storage, const Location& location,
                                           const Settings& settings);

}  // namespace levada::hudi
