#pragma once

#include <span>

#include "base/result.h"
#include "cli/arguments.h"
#include "cli/assembly.h"
#include "cli/exit_status.h"

namespace levada::cli {

/// Does one step of a job that a cluster runs, for the Spark driver.
Result<ExitStatus> RunStep(std::span<const Job> jobs, const RunCommand& command);

}  // namespace levada::cli
