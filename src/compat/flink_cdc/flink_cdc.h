#pragma once

#include <string>

#include "compat/translation.h"

namespace levada::compat::flink_cdc {

/// The levada pipeline that does what the Flink CDC 3 pipeline in the file at `path` does. All that cannot be
/// honoured goes to `problems`.
Translation Translate(const std::string& path, const Invocation& invocation, Problems& problems);

}  // namespace levada::compat::flink_cdc
