#pragma once

#include <string>

#include "connectors/sql/sink/settings.h"
#include "databases/database.h"
#include "engine/group/seating.h"

/// A group's seats, each of which has a row of levada_checkpoints as a pipeline does.
namespace levada::sql {

SinkSettings SettingsAt(SinkSettings whole, const std::string& seat);

/// See Seating::PeekSeats.
Result<group::Seating::Checkpoints> ReadSeats(const Database& database, const SinkSettings& whole);

}  // namespace levada::sql
