#pragma once

#include <string>

#include "engine/pipeline.h"

namespace levada::reconcile {

/// If the source of `pipeline` offers its tables, puts a source in its place that finds how they differ,
/// after the transforms, from the sink's own tables or else from a snapshot of the last round. The sink must
/// be there. Snapshots outlive the process, in `state_directory`, only if the sink `keeps_position`.
void ReconcileTables(Pipeline& pipeline, const std::string& state_directory, bool keeps_position);

}  // namespace levada::reconcile
