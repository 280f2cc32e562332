#pragma once

#include <string>

namespace levada {

/// Sixteen hexadecimal digits, to tell one run or file from all others.
std::string RandomToken();

}  // namespace levada
