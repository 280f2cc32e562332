#pragma once

#include <string>
#include <vector>

#include "config/setting.h"

namespace levada {

/// The documents of `text` that are not empty, with environment variables expanded in their values.
/// They are fit for use only if nothing was added to `problems`. Problems name `file`, and never quote a
/// value.
std::vector<Setting> ParseYaml(const std::string& text, const std::string& file, Problems& problems);

/// ParseYaml of a file's contents.
std::vector<Setting> ReadYamlFile(const std::string& path, Problems& problems);

}  // namespace levada
