#pragma once

#include <span>

#include "base/result.h"
#include "cli/arguments.h"
#include "cli/exit_status.h"
#include "config/setting.h"

namespace levada::cli {

/// Tries each of the command's cases on its pipeline among `documents`, and reaches no endpoint.
Result<ExitStatus> RunTests(std::span<const Setting> documents, const RunCommand& command);

}  // namespace levada::cli
