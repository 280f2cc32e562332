#include "connectors/tail/old_directories.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <ranges>
#include <string_view>
#include <vector>

#include "base/strings.h"
#include "connectors/tail/names.h"

namespace levada::tail {
namespace {

namespace fs = std::filesystem;

/// What lies beside a log's directory may be anything, such as a mount that hangs, so the name must tell.
bool SoundsOld(std::string_view name) {
  constexpr std::array<std::string_view, 5> kWords{"old", "archiv", "rotat", "backup", "history"};
  const std::string lower = AsciiLower(name);
  return std::ranges::any_of(kWords, [&](std::string_view word) { return lower.contains(word); });
}

std::vector<std::string> DirectoriesIn(std::string_view directory, bool only_old) {
  std::vector<std::string> found;
  std::error_code error;
  for (fs::directory_iterator at(directory, error); !error && at != fs::directory_iterator();
       at.increment(error)) {
    std::error_code ignored;
    if ((!only_old || SoundsOld(NameOf(at->path().native()))) && at->is_directory(ignored))
      found.push_back(at->path().native() + '/');
  }
  return found;
}

/// Of the file that `path` leads to, or will once that is made anew. Nothing unless it is a link.
std::optional<std::string> DirectoryBehind(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::read_symlink(path, error);
  if (!error) target = fs::weakly_canonical(path.parent_path() / target, error);
  if (error) return std::nullopt;
  return std::string(DirectoryOf(target.native()));
}

}  // namespace

std::map<std::string, std::string> FindOldDirectories(Roster& roster,
                                                      const std::set<std::string, std::less<>>& listed) {
  std::map<std::string, std::string> found;
  const auto add = [&](std::string_view directory, std::string_view home) {
    if (directory != home && !listed.contains(directory)) found.emplace(directory, home);
  };
  std::set<std::string_view> homes;
  std::set<std::string_view> parents;
  for (const LogFile& log : roster.logs() | std::views::values) {
    const std::string_view home = DirectoryOf(log.position().first_path);
    add(DirectoryOf(log.path()), home);
    if (!log.lost() && !log.changed_since_blank()) continue;
    if (const auto behind = log.lost() ? DirectoryBehind(log.path()) : std::nullopt) add(*behind, home);
    if (!listed.contains(home) || !homes.insert(home).second) continue;
    for (const std::string& child : DirectoriesIn(home, false)) add(child, home);
    const std::string_view parent = DirectoryOf(home.substr(0, home.size() - 1));
    if (!parents.insert(parent).second) continue;
    for (const std::string& sibling : DirectoriesIn(parent, true)) add(sibling, home);
  }
  return found;
}

}  // namespace levada::tail
