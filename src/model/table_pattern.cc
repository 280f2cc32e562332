#include "model/table_pattern.h"

#include <fnmatch.h>
#include <re2/re2.h>

namespace levada {
namespace {

constexpr std::string_view kWildcards = "*?[";
constexpr std::string_view kSyntax = ".`\\";

/// Far more often a regular expression that lacks its slashes than part of a name.
constexpr std::string_view kRegexMarks = "/+(|";

/// The one name that `pattern` matches, if it has no wildcard.
std::optional<std::string> Literal(std::string_view pattern) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (kWildcards.contains(pattern[i])) return std::nullopt;
    if (pattern[i] == '\\' && i + 1 < pattern.size()) ++i;
    name += pattern[i];
  }
  return name;
}

bool LooksLikeRegex(std::string_view text) {
  const std::size_t mark = text.find_first_of(kRegexMarks);
  return mark != std::string_view::npos && !text.contains('`') && !text.substr(0, mark).ends_with('\\');
}

/// Splits at each dot that is neither escaped nor between backticks, which make what they hold literal.
std::vector<std::string> SplitAtDots(std::string_view text) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '`') {
      quoted = !quoted;
    } else if (quoted) {
      parts.back() += TablePattern::Escape(text.substr(i, 1));
    } else if (text[i] == '\\') {
      parts.back() += text.substr(i++, 2);
    } else if (text[i] == '.') {
      parts.emplace_back();
    } else {
      parts.back() += text[i];
    }
  }
  return parts;
}

}  // namespace

Result<TablePattern> TablePattern::Parse(std::string_view text, std::string_view database) {
  TablePattern pattern;
  pattern.text_ = text;
  if (IsRegex(text)) {
    pattern.regex_ = std::make_shared<const RE2>(text.substr(1, text.size() - 2), RE2::Quiet);
    if (pattern.regex_->ok()) return pattern;
    return Fail(ErrorKind::kConfig, "{}: {}", text, pattern.regex_->error());
  }
  if (LooksLikeRegex(text)) {
    return Fail(ErrorKind::kConfig, "'{}' is not a shell wildcard", text)
        .Hint("put a regular expression between slashes, and an unusual name between backticks");
  }
  std::vector<std::string> parts = SplitAtDots(text);
  if (parts.size() == 1 && !database.empty()) {
    parts.emplace(parts.begin(), database);
    pattern.text_ = fmt::format("{}.{}", database, text);
  }
  if (parts.size() != 2 || parts[0].empty() || parts[1].empty()) {
    return Fail(ErrorKind::kConfig, "'{}' is not of the form DATABASE.TABLE", text)
        .Hint("write shop.orders, shop.* or *.orders, or a regular expression between slashes");
  }
  pattern.wildcards_ = {std::move(parts[0]), std::move(parts[1])};
  return pattern;
}

bool TablePattern::IsRegex(std::string_view text) {
  return text.size() > 1 && text.starts_with('/') && text.ends_with('/');
}

std::string TablePattern::Escape(std::string_view name) {
  std::string wildcard;
  for (const char c : name) {
    if (kWildcards.contains(c) || kSyntax.contains(c) || kRegexMarks.contains(c)) wildcard += '\\';
    wildcard += c;
  }
  return wildcard;
}

bool TablePattern::Fits(const std::string& wildcard, const std::string& name) const {
  return ::fnmatch(wildcard.c_str(), name.c_str(), folds_case_ ? FNM_CASEFOLD : 0) == 0;
}

bool TablePattern::Matches(const TableName& name) const {
  if (regex_) return RE2::FullMatch(format_as(name), *regex_);
  return Fits(wildcards_.database, name.database) && Fits(wildcards_.table, name.table);
}

std::optional<std::vector<std::string>> TablePattern::Groups(const TableName& name) const {
  if (!Matches(name)) return std::nullopt;
  const std::string whole = format_as(name);
  std::vector<absl::string_view> groups(1 + group_count(), whole);
  if (regex_)
    regex_->Match(whole, 0, whole.size(), RE2::ANCHOR_BOTH, groups.data(), static_cast<int>(groups.size()));
  return std::vector<std::string>(groups.begin(), groups.end());
}

std::size_t TablePattern::group_count() const { return regex_ ? regex_->NumberOfCapturingGroups() : 0; }

bool TablePattern::Touches(const std::string& database) const { return Fits(wildcards_.database, database); }

bool TablePattern::Covers(const std::string& database) const {
  return !regex_ && wildcards_.table == "*" && Touches(database);
}

std::optional<std::string> TablePattern::only_database() const { return Literal(wildcards_.database); }
std::optional<std::string> TablePattern::only_table() const { return Literal(wildcards_.table); }

}  // namespace levada
