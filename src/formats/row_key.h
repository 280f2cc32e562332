#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/table_schema.h"

namespace levada {

/// The columns that identify a row of `schema`: those named, or the table's own key if none is.
Result<std::vector<std::size_t>> KeyColumns(const TableSchema& schema, std::span<const std::string> names);

}  // namespace levada
