#pragma once

#include <memory>

#include "connectors/sql/sink/settings.h"
#include "databases/database.h"
#include "engine/sink.h"

namespace levada::sql {

/// Reaches nothing until it is recovered.
/// `as_found` is the same database, but connecting to it makes no file.
std::unique_ptr<Sink> MakeSink(std::shared_ptr<const Database> database,
                               std::shared_ptr<const Database> as_found, SinkSettings settings);

}  // namespace levada::sql
