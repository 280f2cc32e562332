#pragma once

#include <string>

#include "compat/translation.h"

namespace levada::compat::streamer {

Translation Translate(const std::string& path, const Invocation& invocation, Problems& problems);

}  // namespace levada::compat::streamer
