#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "connectors/mysql/client/connection.h"
#include "connectors/mysql/schema/catalog.h"

namespace levada::mysql {

/// Gives the condition that picks tables from a view of information_schema, whose columns are `table_name`
/// and the one passed.
using TableCondition = std::function<std::string(std::string_view database_column)>;

/// Puts the tables that meet `condition` into `catalog`, with one streamed query for each view. One that
/// cannot be described is put as uncertain.
Result<void> SurveyTables(Connection& connection, const TableCondition& condition, Catalog& catalog);

}  // namespace levada::mysql
