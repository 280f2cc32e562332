#pragma once

#include <string_view>

#include "base/result.h"
#include "model/change_batch.h"

namespace levada::cli::testing {

/// The changes in `input`, which is lines of the format json, to the tables that the script `tables` creates.
/// Those that name no database are in `database`. Each has `origin`, with the number of its line for an
/// offset.
Result<ChangeBatch> ReadSampleChanges(std::string_view input, std::string_view tables,
                                      std::string_view database, Origin origin);

}  // namespace levada::cli::testing
