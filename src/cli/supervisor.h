#pragma once

#include <span>
#include <vector>

#include "base/result.h"
#include "cli/assembly.h"
#include "cli/exit_status.h"

namespace levada::cli {

/// Runs the jobs, which were assembled from `documents`, side by side until all have ended, and reports on
/// each as it does. HUP reads the configuration again. INT or TERM stops them; a second signal, or a stop
/// that takes too long, ends the process. Must be called before any thread is started.
Result<ExitStatus> Supervise(std::vector<Job> jobs, std::span<const Setting> documents,
                             const RunCommand& command);

/// The same for jobs that only do something once with a pipeline, and so have no progress and do not reload.
Result<ExitStatus> RunToEnd(std::vector<Job> jobs);

}  // namespace levada::cli
