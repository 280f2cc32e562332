#include "formats/row_key.h"

#include "base/strings.h"

namespace levada {

std::optional<std::size_t> FindColumn(const TableSchema& schema, std::string_view name) {
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    if (EqualsIgnoringCase(schema.columns[i].name, name)) return i;
  }
  return std::nullopt;
}

Result<std::vector<std::size_t>> KeyColumns(const TableSchema& schema, std::span<const std::string> names) {
  if (names.empty()) return schema.key;
  std::vector<std::size_t> key;
  for (const std::string& name : names) {
    const std::optional<std::size_t> column = FindColumn(schema, name);
    if (!column) {
      return Fail(ErrorKind::kConfig, "{} has no column '{}' to key its messages by", schema.name, name)
          .Hint("name only columns that every table has in `key`, or leave it out to use each table's own");
    }
    key.push_back(*column);
  }
  return key;
}

}  // namespace levada
