#pragma once

#include <memory>

#include "connectors/sql/sink/settings.h"
#include "databases/database.h"
#include "engine/inspector.h"

namespace levada::sql {

/// Connecting to `database` must make no file. The arguments must outlive the result.
std::unique_ptr<SinkInspector> MakeSinkInspector(const Database& database, const SinkSettings& settings);

}  // namespace levada::sql
