#include "compat/kettle/variables.h"

#include <cstdlib>
#include <ranges>

#include "base/strings.h"
#include "compat/properties.h"
#include "config/spelling.h"

namespace levada::compat::kettle {
namespace {

namespace fs = std::filesystem;

/// Stops variables that are defined by one another.
constexpr int kMostReplacements = 1000;

std::optional<std::string> FromEnvironment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

fs::path FolderOf(const std::string& path) { return fs::absolute(path).lexically_normal().parent_path(); }

}  // namespace

fs::path KettleHome() {
  return fs::path(FromEnvironment("KETTLE_HOME").value_or(FromEnvironment("HOME").value_or(""))) / ".kettle";
}

fs::path ProjectHome(const std::string& path) {
  std::error_code unreadable;
  for (fs::path folder = FolderOf(path); folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::is_directory(folder / "metadata" / "rdbms", unreadable)) return folder;
  }
  return FolderOf(path);
}

Variables::Variables(Element root, const std::string& path, std::span<const std::string> assignments,
                     Problems& problems) {
  for (const char* name : {"Internal.Entry.Current.Directory", "Internal.Transformation.Filename.Directory",
                           "Internal.Entry.Current.Folder", "Internal.Pipeline.Filename.Directory"}) {
    fallbacks_[name] = FolderOf(path);
  }
  fallbacks_["PROJECT_HOME"] = ProjectHome(path);

  std::error_code unreadable;
  if (const fs::path file = KettleHome() / "kettle.properties"; fs::exists(file, unreadable)) {
    for (const Setting& property : ReadProperties(file, problems)) values_[property.key] = property.text;
  }
  for (const Element parameter : root["info"]["parameters"].All("parameter")) {
    const std::string value = parameter["default_value"].text();
    (value.empty() ? fallbacks_ : values_)[parameter["name"].text()] = value;
    known_.insert(parameter["name"].text());
  }
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == 0 || equals == std::string::npos) {
      problems.Add({"--param"}, Fail(ErrorKind::kConfig, "it must be NAME=VALUE"));
    } else {
      values_[assignment.substr(0, equals)] = assignment.substr(equals + 1);
      assigned_.insert(assignment.substr(0, equals));
    }
  }
}

std::optional<std::string> Variables::Find(const std::string& name) const {
  known_.insert(name);
  if (const auto found = values_.find(name); found != values_.end()) return found->second;
  if (auto value = FromEnvironment(name)) return value;
  if (const auto found = fallbacks_.find(name); found != fallbacks_.end()) return found->second;
  return std::nullopt;
}

std::vector<std::string> Variables::WarningsOfUnused() const {
  std::map<std::string, std::string_view> by_lower_case;  // NearestSpelling knows only such words.
  for (const std::string& name : known_) by_lower_case[AsciiLower(name)] = name;
  const std::vector<std::string_view> words(std::from_range, std::views::keys(by_lower_case));

  std::vector<std::string> warnings;
  for (const std::string& name : assigned_) {
    if (known_.contains(name)) continue;
    std::string& warning = warnings.emplace_back(
        fmt::format("--param {}: the file does not declare it, and no step that runs uses it", name));
    if (const auto nearest = NearestSpelling(name, words))
      warning += fmt::format("; did you mean '{}'?", by_lower_case.at(std::string(*nearest)));
  }
  return warnings;
}

Result<std::string> Variables::Expand(std::string_view text) const {
  std::string out;
  int budget = kMostReplacements;
  LEVADA_TRY(Append(text, out, budget));
  return out;
}

Result<void> Variables::Append(std::string_view text, std::string& out, int& budget) const {
  constexpr std::size_t kLongestName = 256;
  while (!text.empty()) {
    const std::string_view closer = text.starts_with("${") ? "}" : text.starts_with("%%") ? "%%" : "";
    const std::size_t end = closer.empty() ? std::string::npos : text.substr(0, kLongestName).find(closer, 2);
    if (end != std::string::npos) {
      const std::string name(text.substr(2, end - 2));
      if (const std::optional<std::string> value = Find(name)) {
        if (--budget < 0) return Fail(ErrorKind::kConfig, "the variable {} is defined by itself", name);
        LEVADA_TRY(Append(*value, out, budget));
        text.remove_prefix(end + closer.size());
        continue;
      }
      // Percent signs may be those of a LIKE.
      if (closer == "}") {
        return Fail(ErrorKind::kConfig, "the variable {} has no value", name)
            .Hint("add --param {}=VALUE, or set it in the environment or in kettle.properties", name);
      }
    }
    out += text.front();
    text.remove_prefix(1);
  }
  return {};
}

}  // namespace levada::compat::kettle
