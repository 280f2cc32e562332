#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "config/setting.h"

namespace levada::compat {

inline constexpr std::size_t kMostPropertiesBytes = 4 << 20;

/// The lines of the properties file at `path`, whose contents are `text`, as settings with no key. Comments
/// and blank lines are left out, and a line that ends in a backslash is joined to the next.
std::vector<Setting> PropertyLines(std::string_view text, const std::string& path, Problems& problems);

/// The settings of a Java properties file, each with its line, in the order written. Values are trimmed, and
/// of a key that is given twice only the last is kept. What cannot be read goes to `problems`.
std::vector<Setting> ReadProperties(const std::string& path, Problems& problems);

}  // namespace levada::compat
