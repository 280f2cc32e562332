#pragma once

#include <span>

#include "base/result.h"
#include "cli/arguments.h"
#include "cli/assembly.h"
#include "cli/exit_status.h"

namespace levada::cli {

/// Compares each job's sink with its source, and mends it if the command says so.
Result<ExitStatus> Verify(std::span<const Job> jobs, const RunCommand& command);

}  // namespace levada::cli
