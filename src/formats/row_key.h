#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/table_schema.h"

namespace levada {

/// The index of the column of that name, in any case.
std::optional<std::size_t> FindColumn(const TableSchema& schema, std::string_view name);

/// The columns that identify a row of `schema`: those named, or the table's own key if none is.
Result<std::vector<std::size_t>> KeyColumns(const TableSchema& schema, std::span<const std::string> names);

}  // namespace levada
