#pragma once

#include <span>

#include "base/result.h"
#include "cli/arguments.h"
#include "cli/assembly.h"
#include "cli/exit_status.h"

namespace levada::cli {

/// Moves or forgets a job's position, or has one of its tables copied again.
Result<ExitStatus> Reset(std::span<const Job> jobs, const RunCommand& command);

}  // namespace levada::cli
