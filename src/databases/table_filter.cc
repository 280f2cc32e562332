#include "databases/table_filter.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>

#include "base/strings.h"
#include "databases/mysql/schema/catalog_loader.h"

namespace levada::mysql {
namespace {

Result<std::vector<TablePattern>> ParseAll(std::string_view database, const std::vector<std::string>& texts) {
  std::vector<TablePattern> patterns;
  for (const std::string& text : texts) {
    TablePattern pattern = LEVADA_TRY(TablePattern::Parse(text, TablePattern::Escape(database)));
    patterns.push_back(std::move(pattern));
  }
  return patterns;
}

std::vector<std::string> Texts(const std::vector<TablePattern>& patterns) {
  return {std::from_range, patterns | std::views::transform(&TablePattern::text)};
}

}  // namespace

Result<TableFilter> TableFilter::Make(std::string_view database, std::vector<std::string> include,
                                      const std::vector<std::string>& exclude) {
  if (include.empty()) include.emplace_back(database.empty() ? "*.*" : "*");
  TableFilter filter;
  filter.include_ = LEVADA_TRY(ParseAll(database, include).While("tables"));
  filter.exclude_ = LEVADA_TRY(ParseAll(database, exclude).While("exclude"));
  for (const std::string& named : filter.NamedDatabases()) {
    if (IsSystemDatabase(named)) {
      return Fail(ErrorKind::kConfig, "the server's own database {} cannot be captured", named);
    }
  }
  return filter;
}

void TableFilter::FoldCase() {
  std::ranges::for_each(include_, &TablePattern::FoldCase);
  std::ranges::for_each(exclude_, &TablePattern::FoldCase);
}

bool TableFilter::Matches(const TableName& name) const {
  const auto matches = [&](const TablePattern& pattern) { return pattern.Matches(name); };
  return !IsSystemDatabase(name.database) && std::ranges::any_of(include_, matches) &&
         std::ranges::none_of(exclude_, matches);
}

bool TableFilter::Names(const TableName& name) const {
  return std::ranges::any_of(
      include_, [&](const TablePattern& pattern) { return pattern.only_table() && pattern.Matches(name); });
}

bool TableFilter::Touches(const std::string& database) const {
  return !IsSystemDatabase(database) && std::ranges::any_of(include_, [&](const TablePattern& pattern) {
    return pattern.Touches(database);
  }) && std::ranges::none_of(exclude_, [&](const TablePattern& pattern) { return pattern.Covers(database); });
}

std::vector<std::string> TableFilter::NamedDatabases() const {
  std::vector<std::string> names;
  for (const TablePattern& pattern : include_) {
    const std::optional<std::string> name = pattern.only_database();
    if (name && !std::ranges::contains(names, *name)) names.push_back(*name);
  }
  return names;
}

bool TableFilter::HasDatabaseWildcard() const {
  return std::ranges::any_of(include_, [](const TablePattern& pattern) { return !pattern.only_database(); });
}

bool TableFilter::HasTableWildcard(const std::string& database) const {
  return std::ranges::any_of(include_, [&](const TablePattern& pattern) {
    return pattern.only_database() == database && !pattern.only_table();
  });
}

std::vector<std::string> TableFilter::UnusedPatterns(const std::vector<TableName>& tables) const {
  std::vector<TablePattern> unused = include_;
  std::erase_if(unused, [&](const TablePattern& pattern) {
    return std::ranges::any_of(tables, [&](const TableName& name) { return pattern.Matches(name); });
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

bool IsShadowOf(const TableName& shadow, const TableName& original) {
  return std::ranges::contains(OriginalsOfShadow(shadow), original);
}

}  // namespace levada::mysql
