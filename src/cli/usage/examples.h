#pragma once

#include <string>
#include <string_view>

namespace levada::cli::usage {

/// The lines that open the help of the command called `name`. Empty if it has none of its own.
std::string ExamplesOf(std::string_view name);

}  // namespace levada::cli::usage
