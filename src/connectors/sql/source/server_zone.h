#pragma once

#include <memory>
#include <string_view>

#include "databases/database.h"

/// Sessions are in UTC. But `WHERE at >= CURDATE()` was written for the server's zone, and would choose other
/// rows in any other.
namespace levada::sql {

/// Whether the time or date of the run has a part in choosing the rows of a SELECT.
bool ChoosesByClock(std::string_view query);

/// `database`, with its sessions in the zone that the server gives them.
std::shared_ptr<const Database> InServerZone(std::shared_ptr<const Database> database);

/// Fails if such a session would misread the rows of `relation`.
Result<void> CheckInServerZone(Session& session, const Relation& relation);

}  // namespace levada::sql
