#pragma once

#include <string_view>

namespace levada::cli {

/// Sends a notice of sd_notify(3), such as "READY=1", if a service manager asked for them.
void TellSystemd(std::string_view notice);

}  // namespace levada::cli
