#pragma once

#include <span>

#include "base/result.h"
#include "cli/arguments.h"
#include "cli/assembly.h"
#include "cli/exit_status.h"

namespace levada::cli {

/// Shows each job's position and lag. Safe beside the running pipeline.
Result<ExitStatus> ShowStatus(std::span<const Job> jobs, const RunCommand& command);

}  // namespace levada::cli
