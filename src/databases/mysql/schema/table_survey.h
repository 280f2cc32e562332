#pragma once

#include <span>
#include <string_view>

#include "base/result.h"
#include "databases/mysql/client/connection.h"
#include "databases/mysql/schema/catalog.h"

namespace levada::mysql {

/// Puts the tables outside the `skipped` databases into `catalog`, with one streamed query for each view. One
/// that cannot be described is put as uncertain.
Result<void> SurveyTables(Connection& connection, std::span<const std::string_view> skipped,
                          Catalog& catalog);

/// The same for one table, without the server looking at the others.
Result<void> SurveyTable(Connection& connection, const TableName& table, Catalog& catalog);

}  // namespace levada::mysql
