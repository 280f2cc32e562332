#pragma once

#include "compat/kettle/sync.h"
#include "compat/translation.h"

namespace levada::compat::kettle {

/// The document of the levada pipeline that does `sync`.
Result<Setting> ToPipeline(const Sync& sync, const Invocation& invocation);

}  // namespace levada::compat::kettle
