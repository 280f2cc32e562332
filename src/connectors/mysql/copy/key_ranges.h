#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/mysql/copy/chunk.h"

namespace levada::mysql {

/// Cuts a table of about `estimate` rows into ranges of about `rows`, each given as the end of a SELECT.
/// Together they hold every possible key once. A table whose key has no ranges stays whole.
Result<std::vector<std::string>> CutIntoRanges(const ScanPlan& plan, Connection& connection,
                                               std::uint64_t estimate, std::uint64_t rows);

}  // namespace levada::mysql
