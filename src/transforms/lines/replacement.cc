#include "transforms/lines/replacement.h"

#include <algorithm>

namespace levada::transforms {
namespace {

/// Takes what follows a `$`. As in Java, a number goes on for as long as there is such a group.
Result<std::size_t> TakeGroup(std::string_view& rest, const std::vector<std::string>& names) {
  if (const std::size_t close = rest.find('}'); rest.starts_with('{') && close != std::string_view::npos) {
    const std::string_view name = rest.substr(1, close - 1);
    const auto group = std::ranges::find(names, name);
    if (name.empty() || group == names.end()) return Fail(ErrorKind::kConfig, "no group is named '{}'", name);
    rest.remove_prefix(close + 1);
    return static_cast<std::size_t>(group - names.begin());
  }
  std::optional<std::size_t> group;
  for (; !rest.empty() && rest.front() >= '0' && rest.front() <= '9'; rest.remove_prefix(1)) {
    const std::size_t longer = (group.value_or(0) * 10) + static_cast<std::size_t>(rest.front() - '0');
    if (longer >= names.size() && !group) return Fail(ErrorKind::kConfig, "there is no group {}", longer);
    if (longer >= names.size()) break;
    group = longer;
  }
  if (group) return *group;
  return Fail(ErrorKind::kConfig, "no group follows a $").Hint("write a dollar sign as \\$");
}

}  // namespace

Result<std::vector<Substitute>> ParseReplacement(std::string_view rest, const Regex& regex) {
  std::vector<Substitute> parts(1);
  while (!rest.empty()) {
    const char c = rest.front();
    rest.remove_prefix(1);
    if (c == '$') {
      parts.back().group = LEVADA_TRY(TakeGroup(rest, regex.group_names()));
      parts.emplace_back();
    } else if (c != '\\') {
      parts.back().text += c;
    } else if (rest.empty()) {
      return Fail(ErrorKind::kConfig, "it ends with a backslash");
    } else {
      parts.back().text += rest.front();
      rest.remove_prefix(1);
    }
  }
  return parts;
}

}  // namespace levada::transforms
