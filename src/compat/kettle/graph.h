#pragma once

#include <vector>

#include "compat/kettle/steps.h"

namespace levada::compat::kettle {

/// Follows the rows along the enabled hops, and returns all that is written. Fit for use only if nothing was
/// added to `problems`.
std::vector<Write> TraceWrites(const Surroundings& file, Problems& problems);

}  // namespace levada::compat::kettle
