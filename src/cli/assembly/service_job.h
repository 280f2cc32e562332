#pragma once

#include <memory>

#include "cli/assembly.h"
#include "cli/assembly/blueprint.h"

namespace levada::cli {

/// The job that runs `service`, and the pipeline once for each of its readers.
Job MakeServiceJob(const Blueprint& blueprint, const std::shared_ptr<Service>& service);

}  // namespace levada::cli
