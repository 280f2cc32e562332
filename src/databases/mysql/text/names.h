#pragma once

#include <string>
#include <string_view>

namespace levada::mysql {

/// A UTF-8 name in lower case, as the server folds it.
std::string FoldName(std::string_view name);

/// Whether two names of columns, indexes or constraints are the same to the server, which ignores their case.
bool SameName(std::string_view a, std::string_view b);

}  // namespace levada::mysql
