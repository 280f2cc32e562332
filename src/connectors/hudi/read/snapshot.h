#pragma once

#include <functional>
#include <string>

#include "base/result.h"
#include "connectors/hudi/format/storage.h"
#include "model/table_rows.h"

namespace levada::hudi {

/// Gives the rows that the table at `path` holds now, a bounded batch at a time and in no order. It takes no
/// lock and writes nothing. The rows have the table's stored names and types, and none of Hudi's own columns.
Result<void> ScanSnapshot(const Storage& storage, const std::string& path,
                          const std::function<Result<void>(TableRows)>& visit);

}  // namespace levada::hudi
