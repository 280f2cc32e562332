#pragma once

#include <memory>

#include "connectors/sql/sink/settings.h"
#include "databases/database.h"
#include "engine/kept_tables.h"

namespace levada::sql {

/// The tables of an SQL sink. Each is read in a session of its own, and nothing is reached until then.
std::unique_ptr<KeptTables> MakeKeptTables(std::shared_ptr<const Database> database,
                                           const SinkSettings& settings);

}  // namespace levada::sql
