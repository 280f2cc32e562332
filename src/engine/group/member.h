#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "engine/group/seating.h"
#include "engine/pipeline.h"

namespace levada::group {

/// Makes the pipeline anew, into a given sink. Is called from any thread.
using PipelineMaker = std::function<Result<Pipeline>(std::unique_ptr<Sink> sink)>;

/// Joins the group of the source of `whole`, and makes one ordinary run of each share that it is given.
/// Returns once a stop is requested, a `once` run has read its share, or something fails for good. `seating`
/// is that of the sink of `whole`, which is itself never run.
RunReport RunMember(const Pipeline& whole, const Seating& seating, const PipelineMaker& make,
                    PipelineRunner& runner, const std::stop_token& stop);

}  // namespace levada::group
