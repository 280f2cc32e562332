#include "connectors/tail/names.h"

#include <algorithm>
#include <cctype>

#include "base/digits.h"

namespace levada::tail {
namespace {

constexpr int kDigitsOfDate = 8;

bool IsSeparator(char c) { return c == '.' || c == '-' || c == '_'; }

std::string_view LessGzip(std::string_view name) {
  if (name.size() > kGzipSuffix.size() && name.ends_with(kGzipSuffix)) name.remove_suffix(kGzipSuffix.size());
  return name;
}

}  // namespace

std::vector<std::string_view> RotatedFrom(std::string_view name) {
  std::vector<std::string_view> bases;
  const std::string_view plain = LessGzip(name);
  if (plain != name) bases.push_back(plain);
  if (plain.empty() || !IsDigit(plain.back())) return bases;
  for (std::size_t at = plain.size() - 1; at > 0; --at) {
    const char c = plain[at];
    if (IsSeparator(c)) {
      bases.push_back(plain.substr(0, at));
    } else if (!IsDigit(c) && c != 'T' && c != ':') {
      break;
    }
  }
  return bases;
}

std::string Unrotated(std::string_view name) {
  if (const auto bases = RotatedFrom(name); !bases.empty()) name = bases.back();
  const std::string_view stem = name.substr(0, name.rfind('.'));
  const std::vector<std::string_view> bases = RotatedFrom(stem);
  if (bases.empty()) return std::string(name);
  // After a dash, a short number more likely tells apart the logs of several workers.
  const std::string_view tag = stem.substr(bases.back().size());
  if (!tag.starts_with('.') && std::ranges::count_if(tag, IsDigit) < kDigitsOfDate) return std::string(name);
  return std::string(bases.back()).append(name.substr(stem.size()));
}

std::vector<std::string> PerhapsRotatedFrom(std::string_view name) {
  std::vector<std::string> bases;
  const std::string_view plain = LessGzip(name);
  if (plain != name) bases.emplace_back(plain);
  const std::size_t dot = plain.rfind('.');
  for (std::size_t at = 1; at < plain.size(); ++at) {
    if (!IsSeparator(plain[at])) continue;
    bases.emplace_back(plain.substr(0, at));
    if (dot != std::string_view::npos && at < dot)
      bases.push_back(std::string(plain.substr(0, at)).append(plain.substr(dot)));
  }
  return bases;
}

}  // namespace levada::tail
