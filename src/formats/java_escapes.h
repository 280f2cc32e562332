#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

/// The backslash escapes of Java's properties files.
namespace levada::java {

/// Takes `text` up to the first unescaped one of `enders`, and undoes its escapes.
Result<std::string> TakeUntil(std::string_view& text, std::string_view enders);

/// In ASCII, since Java reads such a file as Latin-1. `value` is UTF-8.
std::string Escaped(std::string_view value);

}  // namespace levada::java
