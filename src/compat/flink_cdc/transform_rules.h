#pragma once

#include <span>
#include <vector>

#include "compat/flink_cdc/functions.h"
#include "compat/section.h"

namespace levada::compat::flink_cdc {

/// The items of levada's `transforms` that do what the rules under `transform` do.
std::vector<Setting> TranslateTransforms(std::span<const Setting> rules, const Scope& scope,
                                         Findings& findings);

}  // namespace levada::compat::flink_cdc
