#pragma once

#include <span>

#include "base/result.h"
#include "cli/arguments.h"
#include "cli/assembly.h"
#include "cli/exit_status.h"

namespace levada::cli {

/// Checks each job's endpoints, a line for each check, and changes nothing.
Result<ExitStatus> Validate(std::span<const Job> jobs, const RunCommand& command);

/// What `validate --json` answers when the pipelines cannot even be assembled.
Result<ExitStatus> ListProblemsAsJson(std::span<const Error> problems);

}  // namespace levada::cli
