#include "connectors/sql/sink/settings.h"

#include <algorithm>

#include "base/strings.h"

namespace levada::sql {

TableName SinkSettings::TargetOf(const TableName& source) const {
  return {database ? database->NameOf(source) : home, table.NameOf(source)};
}

std::string SinkSettings::TargetColumn(std::string_view name) const {
  const auto renamed =
      std::ranges::find_if(columns, [&](const auto& names) { return EqualsIgnoringCase(names.first, name); });
  return renamed == columns.end() ? std::string(name) : renamed->second;
}

Result<std::vector<std::size_t>> SinkSettings::KeyOf(const TableSchema& source) const {
  std::vector<std::size_t> found = key.empty() ? source.key : std::vector<std::size_t>();
  for (const std::string& name : key) {
    auto column = std::ranges::find_if(
        source.columns, [&](const Column& each) { return EqualsIgnoringCase(each.name, name); });
    if (column == source.columns.end()) {
      column = std::ranges::find_if(source.columns, [&](const Column& each) {
        return EqualsIgnoringCase(TargetColumn(each.name), name);
      });
    }
    if (column == source.columns.end()) {
      return Fail(ErrorKind::kConfig, "{} has no column '{}' to key its rows by", source.name, name)
          .Hint("name only columns that every table has in `key`, or leave it out to use each table's own");
    }
    found.push_back(column - source.columns.begin());
  }
  for (const std::size_t column : found) {
    if (TargetColumn(source.columns[column].name).empty()) {
      return Fail(ErrorKind::kConfig, "`columns` leaves out '{}', which is in the key of {}",
                  source.columns[column].name, source.name);
    }
  }
  return found;
}

}  // namespace levada::sql
