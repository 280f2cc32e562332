#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/setting.h"

namespace levada {

/// Whether `${NAME}` in a value is an environment variable, as it is in levada's own files.
enum class Dollars : std::uint8_t {
  kExpand,
  kPlain,
  kWithoutLogins,  ///< As kExpand, but the secrets of a source or a sink may be unset.
};

/// The documents of `text` that are not empty.
/// They are fit for use only if nothing was added to `problems`. Problems name `file`, and never quote a
/// value.
std::vector<Setting> ParseYaml(const std::string& text, const std::string& file, Problems& problems,
                               Dollars dollars = Dollars::kExpand);

/// ParseYaml of a file's contents.
std::vector<Setting> ReadYamlFile(const std::string& path, Problems& problems,
                                  Dollars dollars = Dollars::kExpand);

}  // namespace levada
