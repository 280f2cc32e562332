#pragma once

#include <span>

#include "compat/section.h"

namespace levada::compat::flink_cdc {

/// The item of levada's `transforms` that does what the rules under `route` do. There must be some.
/// With `first_match` a table takes only the first rule that matches it, and otherwise each.
Setting TranslateRoutes(std::span<const Setting> rules, bool first_match, Findings& findings);

}  // namespace levada::compat::flink_cdc
