#pragma once

#include <span>

#include "base/result.h"
#include "cli/assembly.h"
#include "cli/exit_status.h"

namespace levada::cli {

/// Runs the jobs side by side until all have ended, and reports on each as it does. INT or TERM stops them; a
/// second signal, or a stop that takes too long, ends the process. Must be called before any thread is
/// started.
Result<ExitStatus> Supervise(std::span<const Job> jobs, const RunCommand& command);

}  // namespace levada::cli
