#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/usage/commands.h"

namespace levada::cli::usage {

/// Stores what `words` say in the targets of `flags`, and returns the words that none of them takes.
Result<std::vector<std::string>> ParseFlags(std::span<const Flag> flags, std::vector<std::string> words);

}  // namespace levada::cli::usage
