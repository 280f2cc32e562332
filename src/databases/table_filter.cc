#include "databases/table_filter.h"

#include <algorithm>
#include <optional>
#include <ranges>

namespace levada {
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
                                      const std::vector<std::string>& exclude, IsSystem is_system) {
  if (include.empty()) include.emplace_back(database.empty() ? "*.*" : "*");
  TableFilter filter;
  filter.is_system_ = is_system;
  filter.include_ = LEVADA_TRY(ParseAll(database, include).While("tables"));
  filter.exclude_ = LEVADA_TRY(ParseAll(database, exclude).While("exclude"));
  for (const std::string& named : filter.NamedDatabases()) {
    if (is_system(named)) {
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
  return !is_system_(name.database) && std::ranges::any_of(include_, matches) &&
         std::ranges::none_of(exclude_, matches);
}

bool TableFilter::Names(const TableName& name) const {
  return std::ranges::any_of(
      include_, [&](const TablePattern& pattern) { return pattern.only_table() && pattern.Matches(name); });
}

bool TableFilter::Touches(const std::string& database) const {
  return !is_system_(database) && std::ranges::any_of(include_, [&](const TablePattern& pattern) {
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

std::vector<TableName> TableFilter::NamedTables() const {
  std::vector<TableName> names;
  for (const TablePattern& pattern : include_) {
    const std::optional<std::string> database = pattern.only_database();
    const std::optional<std::string> table = pattern.only_table();
    if (database && table) names.emplace_back(*database, *table);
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

}  // namespace levada
