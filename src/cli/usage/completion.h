#pragma once

#include <string>
#include <string_view>

#include "cli/usage/commands.h"

namespace levada::cli::usage {

/// A script by which `shell`, which is bash, zsh or fish, completes the commands and flags of `program`.
std::string CompletionScript(const CommandForm& program, std::string_view shell);

}  // namespace levada::cli::usage
