#include "compat/streamer/properties.h"

#include <pugixml.hpp>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <ranges>
#include <utility>

#include "base/strings.h"
#include "compat/properties.h"
#include "compat/streamer/paths.h"
#include "compat/translation.h"
#include "config/spelling.h"
#include "storage/small_file.h"

namespace levada::compat::streamer {
namespace {

constexpr int kMostFiles = 100;

/// A variable of the environment, and the way from its folder to that of the settings.
constexpr auto kSiteFolders = std::to_array<std::pair<const char*, std::string_view>>({
    {"SPARK_CONF_DIR", ""},
    {"SPARK_HOME", "/conf"},
    {"HADOOP_CONF_DIR", ""},
    {"HADOOP_HOME", "/etc/hadoop"},
    {"HIVE_CONF_DIR", ""},
    {"HIVE_HOME", "/conf"},
});

std::optional<std::string> FindSiteFile(std::string_view name) {
  for (const auto& [variable, way] : kSiteFolders) {
    const char* folder = std::getenv(variable);
    if (folder == nullptr || *folder == '\0') continue;
    std::string path = fmt::format("{}{}/{}", folder, way, name);
    if (std::error_code unknown; std::filesystem::exists(path, unknown)) return path;
  }
  return std::nullopt;
}

}  // namespace

std::string PresentKey(std::string_view key) {
  if (!key.starts_with(kOldPrefix)) return std::string(key);
  return fmt::format("{}{}", kPrefix, key.substr(kOldPrefix.size()));
}

void Properties::AddSiteFiles(Problems& problems) {
  for (const std::string_view name : {"core-site.xml", "hive-site.xml"}) {
    const std::optional<std::string> path = FindSiteFile(name);
    if (!path) continue;
    pugi::xml_document document;
    if (const pugi::xml_parse_result parsed = document.load_file(path->c_str()); !parsed) {
      problems.Add({*path}, Fail(ErrorKind::kConfig, "cannot read it: {}", parsed.description()));
    }
    for (const pugi::xml_node property : document.child("configuration").children("property")) {
      std::string key(TrimSpace(property.child_value("name")));
      if (key == "fs.default.name") key = "fs.defaultFS";
      if (!std::ranges::contains(kSiteKeys, key)) continue;
      Set({std::move(key), std::string(TrimSpace(property.child_value("value"))), {*path}});
    }
  }
}

Result<std::string> Properties::Locate(std::string_view hadoop_path) const {
  const Setting* system = Find("fs.defaultFS");
  if (system == nullptr || !hadoop_path.starts_with('/')) return PathOf(hadoop_path);
  const std::string_view root = system->text;
  return PathOf(fmt::format("{}{}", root.substr(0, root.find_last_not_of('/') + 1), hadoop_path))
      .While("by fs.defaultFS in {}", system->place);
}

void Properties::AddFile(const Setting& path, Problems& problems) {
  if (Result<void> read = Read(path.text, problems).While("{}", path.key); !read) {
    problems.Add(path.place, std::move(read).error());
  }
}

Result<void> Properties::Read(std::string_view written, Problems& problems) {
  std::string path = LEVADA_TRY(open_files_.empty() ? Locate(written) : PathOf(written));
  if (!open_files_.empty() && !storage::IsRemote(path) && !written.starts_with("file:")) {
    const std::string& parent = open_files_.back();
    const std::size_t root = storage::IsRemote(parent) ? parent.find('/', parent.find("//") + 2) : 0;
    const std::filesystem::path folder = std::filesystem::path(parent.substr(root)).parent_path();
    path = parent.substr(0, root) + (folder / path).lexically_normal().string();
  }
  if (std::ranges::contains(open_files_, path)) return Fail(ErrorKind::kConfig, "{} includes itself", path);
  if (++files_ > kMostFiles) return Fail(ErrorKind::kConfig, "more than {} files are included", kMostFiles);

  const std::string text = LEVADA_TRY(storage::ReadSmallFile(path, kMostPropertiesBytes));
  open_files_.push_back(path);
  for (const Setting& line : PropertyLines(text, path, problems)) AddLine(line.text, line.place, problems);
  open_files_.pop_back();
  return {};
}

void Properties::AddLine(std::string_view line, const Place& place, Problems& problems) {
  line = TrimSpace(line);
  const std::string_view key = line.substr(0, line.find_first_of("=: \t"));
  std::string_view value = TrimSpace(line.substr(key.size()));
  if (key.empty() || value.empty() || LeadingName(key) != key) {
    problems.Add(place, Fail(ErrorKind::kConfig, "a property is written KEY=VALUE"));
    return;
  }
  if (value.starts_with('=') || value.starts_with(':')) value = TrimSpace(value.substr(1));
  Setting setting{std::string(key), std::string(value), place};
  if (key == "include") {
    AddFile(setting, problems);
  } else {
    Set(std::move(setting));
  }
}

void Properties::Set(Setting setting) {
  // Hudi takes an empty value as none. Kafka's client does not.
  if (setting.text.empty() && !setting.key.starts_with("ssl.")) setting.shape = Setting::Shape::kNothing;
  std::string key = PresentKey(setting.key);
  settings_.insert_or_assign(std::move(key), std::move(setting));
}

const Setting* Properties::Find(std::string_view key) const {
  const auto found = settings_.find(key);
  return found == settings_.end() || found->second.shape == Setting::Shape::kNothing ? nullptr
                                                                                     : &found->second;
}

Setting Properties::AsMap() const {
  Setting map = MakeMap("", {"command line"});
  for (const Setting& setting : settings_ | std::views::values) {
    if (setting.shape != Setting::Shape::kNothing) map.children.push_back(setting);
  }
  return map;
}

}  // namespace levada::compat::streamer
