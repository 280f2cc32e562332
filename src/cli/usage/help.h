#pragma once

#include <string>
#include <string_view>

#include "cli/usage/commands.h"

namespace levada::cli::usage {

/// `label`, and beside it `help`, wrapped in its own column.
std::string HelpEntry(std::string label, std::string_view help);

/// What `--help` says of a command. `path` is the words that lead to it, such as "levada hudi clean".
std::string HelpOf(const CommandForm& form, std::string_view path);

}  // namespace levada::cli::usage
