#include "connectors/mysql/capture/table_filter.h"

#include <fnmatch.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <ranges>

#include "base/strings.h"
#include "connectors/mysql/schema/catalog_loader.h"

namespace levada::mysql {
namespace {

constexpr std::string_view kWildcards = "*?[";

std::string Escape(std::string_view name) {
  std::string pattern;
  for (const char c : name) {
    if (kWildcards.contains(c) || c == '.' || c == '`' || c == '\\') pattern += '\\';
    pattern += c;
  }
  return pattern;
}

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

/// Splits at each dot that is neither escaped nor between backticks, which make what they hold literal.
std::vector<std::string> SplitAtDots(std::string_view text) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '`') {
      quoted = !quoted;
    } else if (quoted) {
      parts.back() += Escape(text.substr(i, 1));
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

Result<std::shared_ptr<const RE2>> CompileRegex(std::string_view text) {
  auto regex = std::make_shared<const RE2>(text, RE2::Quiet);
  if (!regex->ok())
    return Fail(ErrorKind::kConfig, "/{}/ is not a regular expression: {}", text, regex->error());
  return regex;
}

}  // namespace

Result<std::vector<TableFilter::Pattern>> TableFilter::Parse(std::string_view database,
                                                             const std::vector<std::string>& texts) {
  std::vector<Pattern> patterns;
  for (const std::string& text : texts) {
    if (text.size() > 2 && text.starts_with('/') && text.ends_with('/')) {
      std::shared_ptr<const RE2> regex =
          LEVADA_TRY(CompileRegex(std::string_view(text).substr(1, text.size() - 2)));
      patterns.push_back({text, {"*", "*"}, std::move(regex)});
      continue;
    }
    std::vector<std::string> parts = SplitAtDots(text);
    const bool bare = parts.size() == 1 && !database.empty();
    if (bare) parts.insert(parts.begin(), Escape(database));
    if (parts.size() != 2 || parts[0].empty() || parts[1].empty()) {
      return Fail(ErrorKind::kConfig, "'{}' is not of the form DATABASE.TABLE", text)
          .Hint("write shop.orders, shop.* or *.orders, or a regular expression between slashes");
    }
    patterns.push_back({bare ? parts[0] + "." + text : text, {parts[0], parts[1]}});
  }
  return patterns;
}

std::vector<std::string> TableFilter::Texts(const std::vector<Pattern>& patterns) {
  return {std::from_range, patterns | std::views::transform(&Pattern::text)};
}

Result<TableFilter> TableFilter::Make(std::string_view database, std::vector<std::string> include,
                                      std::vector<std::string> exclude) {
  if (include.empty()) include.emplace_back(database.empty() ? "*.*" : "*");
  TableFilter filter;
  filter.include_ = LEVADA_TRY(Parse(database, include).While("tables"));
  filter.exclude_ = LEVADA_TRY(Parse(database, exclude).While("exclude"));
  for (const std::string& named : filter.NamedDatabases()) {
    if (IsSystemDatabase(named))
      return Fail(ErrorKind::kConfig, "the server's own database {} cannot be captured", named);
  }
  return filter;
}

bool TableFilter::Fits(const std::string& pattern, const std::string& name) const {
  return ::fnmatch(pattern.c_str(), name.c_str(), folds_case_ ? FNM_CASEFOLD : 0) == 0;
}

bool TableFilter::Fits(const Pattern& pattern, const TableName& name) const {
  if (pattern.regex) return RE2::FullMatch(format_as(name), *pattern.regex);
  return Fits(pattern.wildcards.database, name.database) && Fits(pattern.wildcards.table, name.table);
}

bool TableFilter::Matches(const TableName& name) const {
  const auto fits = [&](const Pattern& pattern) { return Fits(pattern, name); };
  return !IsSystemDatabase(name.database) && std::ranges::any_of(include_, fits) &&
         std::ranges::none_of(exclude_, fits);
}

bool TableFilter::Names(const TableName& name) const {
  return std::ranges::any_of(include_, [&](const Pattern& pattern) {
    return Literal(pattern.wildcards.table) && Fits(pattern, name);
  });
}

bool TableFilter::Touches(const std::string& database) const {
  const auto fits = [&](const Pattern& pattern) { return Fits(pattern.wildcards.database, database); };
  const auto covers = [&](const Pattern& pattern) {
    return !pattern.regex && pattern.wildcards.table == "*" && fits(pattern);
  };
  return !IsSystemDatabase(database) && std::ranges::any_of(include_, fits) &&
         std::ranges::none_of(exclude_, covers);
}

std::vector<std::string> TableFilter::NamedDatabases() const {
  std::vector<std::string> names;
  for (const Pattern& pattern : include_) {
    const std::optional<std::string> name = Literal(pattern.wildcards.database);
    if (name && !std::ranges::contains(names, *name)) names.push_back(*name);
  }
  return names;
}

bool TableFilter::HasDatabaseWildcard() const {
  return std::ranges::any_of(include_,
                             [](const Pattern& pattern) { return !Literal(pattern.wildcards.database); });
}

std::vector<std::string> TableFilter::UnusedPatterns(const std::vector<TableName>& tables) const {
  std::vector<Pattern> unused = include_;
  std::erase_if(unused, [&](const Pattern& pattern) {
    return std::ranges::any_of(tables, [&](const TableName& name) { return Fits(pattern, name); });
  });
  return Texts(unused);
}

std::vector<std::string> TableFilter::include() const { return Texts(include_); }
std::vector<std::string> TableFilter::exclude() const { return Texts(exclude_); }

std::vector<TableName> OriginalsOfShadow(const TableName& name) {
  constexpr std::array<std::string_view, 6> kSuffixes{"_gho", "_ghc", "_ghk", "_del", "_new", "_old"};
  constexpr std::size_t kSuffixSize = 4;
  constexpr std::size_t kStampSize = 15;  // gh-ost can put _YYYYMMDDhhmmss before _del.

  std::string_view stem = name.table;
  if (stem.size() <= kSuffixSize || !std::ranges::contains(kSuffixes, stem.substr(stem.size() - kSuffixSize)))
    return {};
  stem.remove_suffix(kSuffixSize);
  std::vector<TableName> originals;
  // pt-online-schema-change adds underscores until the name is free.
  while (stem.starts_with('_')) {
    stem.remove_prefix(1);
    originals.push_back({name.database, std::string(stem)});
    if (stem.size() > kStampSize && ParseNumber<std::uint64_t>(stem.substr(stem.size() - kStampSize + 1))) {
      originals.push_back({name.database, std::string(stem.substr(0, stem.size() - kStampSize))});
    }
  }
  return originals;
}

}  // namespace levada::mysql
