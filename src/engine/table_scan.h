#pragma once

#include <cstddef>
#include <functional>

#include "base/result.h"
#include "model/table_rows.h"

namespace levada {

using RowsTaker = std::function<Result<void>(TableRows)>;

/// Gives `take` every row of a table, in any order, about `bytes` at a time. It succeeds only if it has
/// reached the end, and may then be called again.
using TableScan = std::function<Result<void>(std::size_t bytes, const RowsTaker& take)>;

}  // namespace levada
