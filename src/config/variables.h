#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace levada {

/// Replaces `${NAME}` and `${NAME:-default}` from the environment, and `$$` with `$`. Any other `$` stays.
/// The default serves when the variable is unset or empty; an unset one with no default is an error.
Result<std::string> ExpandVariables(std::string_view text);

}  // namespace levada
