#pragma once

#include <cstdint>

namespace levada::cli {

enum class ExitStatus : std::uint8_t {
  kDone = 0,  ///< Or stopped cleanly.
  kFailed = 1,
  kUsage = 2,
  kBadConfig = 78,  ///< EX_CONFIG, which tells a supervisor that a restart is futile.
};

}  // namespace levada::cli
