#pragma once

#include <span>
#include <string>

#include "base/result.h"
#include "cli/arguments.h"
#include "cli/assembly.h"

namespace levada::cli {

/// Acts on the triggers of each job's source. Returns the text for standard output.
Result<std::string> RunTriggersCommand(std::span<const Job> jobs, TriggersVerb verb);

}  // namespace levada::cli
