#pragma once

#include <vector>

#include "compat/kettle/steps.h"

namespace levada::compat::kettle {

/// What a Table output, Insert/Update, Update, Delete or Synchronize after merge does with `stream`.
Result<std::vector<Write>> ReadWrites(Element step, const Stream& stream, const Surroundings& file);

}  // namespace levada::compat::kettle
