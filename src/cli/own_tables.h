#pragma once

#include "config/pipeline_spec.h"

namespace levada::cli {

/// Whether the pipeline would plainly write each table over itself, which a copy would first empty. Goes by
/// the URLs alone, so two names of one server pass for two servers.
bool WritesItsOwnTables(const PipelineSpec& spec);

}  // namespace levada::cli
