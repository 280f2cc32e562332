#pragma once

#include <memory>

#include "connectors/sql/sink/settings.h"
#include "databases/database.h"
#include "engine/sink.h"

namespace levada::sql {

/// Reaches nothing until it is recovered.
std::unique_ptr<Sink> MakeSink(std::shared_ptr<const Database> database, SinkSettings settings);

}  // namespace levada::sql
