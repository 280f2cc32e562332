#pragma once

#include <string>

#include "compat/translation.h"

namespace levada::compat::kettle {

/// A pipeline for each table that the Kettle transformation or Hop pipeline at `path` writes.
Translation Translate(const std::string& path, const Invocation& invocation, Problems& problems);

}  // namespace levada::compat::kettle
