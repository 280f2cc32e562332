#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compat/kettle/element.h"

namespace levada::compat::kettle {

/// The values of `${NAME}` and `%%NAME%%`. The first of these that has one gives it: the command line, a
/// parameter's default, kettle.properties, the environment.
class Variables {
 public:
  /// `root` is that of the file at `path`, and `assignments` are NAME=VALUE.
  Variables(Element root, const std::string& path, std::span<const std::string> assignments,
            Problems& problems);

  /// A `${NAME}` that has no value is an error.
  [[nodiscard]] Result<std::string> Expand(std::string_view text) const;
  [[nodiscard]] Result<std::string> Expand(Element element) const { return Expand(element.text()); }

  [[nodiscard]] std::optional<std::string> Find(const std::string& name) const;

  /// One for each name on the command line that the file does not declare, and that nothing has looked for.
  [[nodiscard]] std::vector<std::string> WarningsOfUnused() const;

 private:
  /// `budget` is how many more variables may be replaced.
  Result<void> Append(std::string_view text, std::string& out, int& budget) const;

  std::map<std::string, std::string> values_;
  std::map<std::string, std::string> fallbacks_;  ///< For what not even the environment has.
  std::set<std::string> assigned_;
  mutable std::set<std::string> known_;  ///< Declared, or looked for.
};

/// Where Kettle keeps kettle.properties and shared.xml.
std::filesystem::path KettleHome();

/// The nearest folder above a file that has Hop's `metadata`, or else the file's own.
std::filesystem::path ProjectHome(const std::string& path);

}  // namespace levada::compat::kettle
