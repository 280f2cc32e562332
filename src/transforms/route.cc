#include "transforms/route.h"

#include <fmt/args.h>

namespace levada::transforms {
namespace {

/// Throws fmt::format_error if `pattern` names something else.
std::string Fill(std::string_view pattern, const TableName& table, std::span<const std::string> groups) {
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (const std::string& group : groups) values.push_back(group);
  values.push_back(fmt::arg("database", table.database));
  values.push_back(fmt::arg("table", table.table));
  return fmt::vformat(pattern, values);
}

TableName FillName(std::string_view to, const TableName& table, std::span<const std::string> groups) {
  const std::size_t dot = to.find('.');
  if (dot == std::string_view::npos) return {table.database, Fill(to, table, groups)};
  return {Fill(to.substr(0, dot), table, groups), Fill(to.substr(dot + 1), table, groups)};
}

}  // namespace

void Route::Declare(OptionSet& options) {
  options.Add("to", &to,
              "The new `DATABASE.TABLE` or `TABLE`, with `{database}`, `{table}` and groups such as `{1}`.");
  options.Add("merge", &merge, "Whether several tables may go to one name.");
  options.Add("origin_column", &origin_column, "A column to add, with each row's former `database.table`.");
  scope.Declare(options);
}

Result<void> Route::Check() const {
  // The names follow the groups among fmt's arguments, so a number beyond the groups would reach them.
  const TableName sample{"database", "table"};
  const std::vector<std::string> groups(1 + scope.groups(), "group");
  try {
    const TableName name = FillName(to, sample, groups);
    const auto names_beyond = [&](std::size_t more) {
      return to.contains(fmt::format("{{{}}}", groups.size() + more));
    };
    if (!name.database.empty() && !name.table.empty() && !names_beyond(0) && !names_beyond(1)) return {};
  } catch (const fmt::format_error&) {  // NOLINT(bugprone-empty-catch): reported below, with the rest.
  }
  return Fail(ErrorKind::kConfig, "'{}' is not a table's name", to)
      .Hint("`to` may hold {{database}}, {{table}}, and the numbers of the {} groups in `tables`",
            scope.groups());
}

std::optional<TableName> Route::Target(const TableName& table) const {
  return scope.Match(table).transform([&](std::vector<std::string> groups) {
    groups.resize(1 + scope.groups());
    return FillName(to, table, groups);
  });
}

}  // namespace levada::transforms
