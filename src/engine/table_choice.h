#pragma once

#include <span>
#include <string_view>

#include "base/result.h"
#include "model/table_schema.h"

namespace levada {

/// The one of a source's `tables` that a user means by `text`, which is DATABASE.TABLE or TABLE.
Result<TableName> ChooseTable(std::span<const TableName> tables, std::string_view text);

}  // namespace levada
