#include "transforms/scope.h"

#include <fnmatch.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/strings.h"

namespace levada::transforms {
namespace {

bool IsRegex(std::string_view text) {
  return text.size() > 1 && text.starts_with('/') && text.ends_with('/');
}

/// As for any list option, except that a lone regular expression may hold commas.
Result<std::vector<std::string>> Items(const Setting& written) {
  if (IsRegex(written.text)) return std::vector{written.text};
  return ListOf(written);
}

}  // namespace

void Scope::Declare(OptionSet& options) {
  options.AddNested(
      "tables", "LIST", "*", [this](const Setting& written) { return ReadPatterns(written, tables_); },
      "The tables to work on: `DATABASE.TABLE` or `TABLE` with wildcards, or `/REGEX/`.");
  options.AddNested(
      "exclude", "LIST", "", [this](const Setting& written) { return ReadPatterns(written, exclude_); },
      "Tables to leave alone, written likewise.");
  options.AddNested(
      "key", "LIST", "",
      [this](const Setting& written) -> Result<void> {
        key_ = LEVADA_TRY(ListOf(written));
        return {};
      },
      "The columns that identify a row afterwards. Default: those that did before.");
}

Result<void> Scope::ReadPatterns(const Setting& written, std::vector<Pattern>& patterns) {
  patterns.clear();
  for (const std::string& text : LEVADA_TRY(Items(written))) {
    if (!IsRegex(text)) {
      if (text.find_first_of("/+(|^") != std::string::npos) {
        return Fail(ErrorKind::kConfig, "'{}' is not a shell wildcard", text)
            .Hint("put a regular expression between slashes");
      }
      patterns.push_back({.wildcard = text});
      continue;
    }
    auto regex = std::make_shared<const RE2>(text.substr(1, text.size() - 2), RE2::Quiet);
    if (!regex->ok()) return Fail(ErrorKind::kConfig, "{}: {}", text, regex->error());
    patterns.push_back({.regex = std::move(regex)});
  }
  return {};
}

std::optional<std::vector<std::string>> Scope::Pattern::Match(const TableName& name) const {
  const std::string full_name = format_as(name);
  if (!regex) {
    const std::string& subject = wildcard.contains('.') ? full_name : name.table;
    if (::fnmatch(wildcard.c_str(), subject.c_str(), 0) != 0) return std::nullopt;
    return std::vector{full_name};
  }
  const int count = 1 + regex->NumberOfCapturingGroups();
  std::vector<absl::string_view> groups(count);
  if (!regex->Match(full_name, 0, full_name.size(), RE2::ANCHOR_BOTH, groups.data(), count))
    return std::nullopt;
  return std::vector<std::string>(groups.begin(), groups.end());
}

bool Scope::Excludes(const TableName& name) const {
  return std::ranges::any_of(exclude_,
                             [&](const Pattern& pattern) { return pattern.Match(name).has_value(); });
}

std::optional<std::vector<std::string>> Scope::Match(const TableName& name) const {
  if (Excludes(name)) return std::nullopt;
  for (const Pattern& pattern : tables_) {
    if (auto groups = pattern.Match(name)) return groups;
  }
  return std::nullopt;
}

std::size_t Scope::groups() const {
  const auto count = [](const Pattern& pattern) {
    return pattern.regex ? pattern.regex->NumberOfCapturingGroups() : 0;
  };
  return tables_.empty() ? 0 : count(std::ranges::min(tables_, {}, count));
}

void AddMap(OptionSet& options, std::string_view name, NamedTexts* value, std::string_view help) {
  const auto store = [value](const Setting& written) -> Result<void> {
    if (written.shape != Setting::Shape::kMap) return Fail(ErrorKind::kConfig, "takes a map of NAME: VALUE");
    for (const Setting& member : written.children) {
      const auto same_name = [&](const auto& earlier) {
        return EqualsIgnoringCase(earlier.first, member.key);
      };
      if (std::ranges::any_of(*value, same_name)) {
        return Fail(ErrorKind::kConfig, "'{}' is given twice", member.key);
      }
      if (member.shape != Setting::Shape::kText || member.text.empty()) {
        return Fail(ErrorKind::kConfig, "'{}' needs one piece of text", member.key)
            .Hint("put the value in quotes if it holds a comma, or is null");
      }
      value->emplace_back(member.key, member.text);
    }
    return {};
  };
  options.AddNested(name, "MAP", "", store, help);
}

Error MissingOption(std::string_view name) { return Fail(ErrorKind::kConfig, "it needs `{}`", name); }

}  // namespace levada::transforms
