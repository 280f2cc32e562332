#pragma once

#include <memory>

#include "cli/assembly.h"
#include "cli/assembly/blueprint.h"

namespace levada::cli {

/// The job that runs `upstream`, which has a source, into `sink`: alone, or as a member of the source's
/// group.
Result<Job> MakePipelineJob(const Blueprint& blueprint, Pipeline upstream, std::unique_ptr<Sink> sink);

/// The error for a source with a group, and a sink that only one process can write.
Error CannotBeShared(const EndpointSpec& sink);

}  // namespace levada::cli
