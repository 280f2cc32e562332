#pragma once

#include <string>
#include <string_view>

namespace levada::mysql {

/// The start of a statement, on one line, for a message.
std::string Excerpt(std::string_view statement);

}  // namespace levada::mysql
