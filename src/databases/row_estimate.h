#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "databases/mysql/client/connection.h"
#include "databases/session.h"

/// About how many rows tables have, from what the database knows without reading them. These only feed
/// progress bars, so a fault is no more than a missing estimate.
namespace levada::sql {

/// Not for a session that is in a transaction, which a fault may end.
std::optional<std::uint64_t> EstimateRows(Session& session, const Relation& relation);

std::map<TableName, std::uint64_t> EstimateRows(mysql::Connection& connection,
                                                std::span<const TableName> tables);

}  // namespace levada::sql
