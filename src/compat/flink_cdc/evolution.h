#pragma once

#include <vector>

#include "compat/section.h"

namespace levada::compat::flink_cdc {

/// levada's `schema_changes` and the keys beside it, from the pipeline's `schema.change.behavior` and the
/// sink's lists of changes.
std::vector<Setting> TranslateEvolution(Section& pipeline, Section& sink, Findings& findings);

}  // namespace levada::compat::flink_cdc
