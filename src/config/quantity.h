#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"

namespace levada {

/// `512`, `64MB` (powers of 1000) or `1.5GiB` (powers of 1024), in any case.
Result<std::size_t> ParseBytes(std::string_view text);
std::string FormatBytes(std::size_t bytes);

/// `250ms`, `1.5s`, `10m`, `2h` or `7d`. Only 0 needs no unit.
Result<std::chrono::milliseconds> ParseDuration(std::string_view text);
std::string FormatDuration(std::chrono::milliseconds duration);

}  // namespace levada
