#pragma once

#include <cstddef>
#include <string_view>

#include "base/result.h"
#include "engine/pipeline.h"

/// The steps of a job that a cluster runs. Each is a process, which talks with the driver as channel.h says.
namespace levada::spread {

/// The error for a sink that tasks cannot share.
Error CannotWrite();

/// Fails, naming the part, if the pipeline cannot be spread.
Result<void> CheckSpreads(const Pipeline& pipeline);

/// Owns the sink for the whole job. Plans it, has the driver run each stage's tasks, `slots` at a time, and
/// commits once.
Result<void> Coordinate(const Pipeline& pipeline, std::size_t slots);

/// One task of the stage called `step`.
Result<void> RunTask(const Pipeline& pipeline, std::string_view step);

/// How a step calls its source, but for the outlet.
SourceRun RunOf(const Pipeline& pipeline, std::optional<Checkpoint> resume_from);

}  // namespace levada::spread
