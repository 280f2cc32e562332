#include "formats/row_key.h"

#include <algorithm>

#include "base/strings.h"

namespace levada {

Result<std::vector<std::size_t>> KeyColumns(const TableSchema& schema, std::span<const std::string> names) {
  if (names.empty()) return schema.key;
  std::vector<std::size_t> key;
  for (const std::string& name : names) {
    const auto column = std::ranges::find_if(
        schema.columns, [&](const Column& candidate) { return EqualsIgnoringCase(candidate.name, name); });
    if (column == schema.columns.end()) {
      return Fail(ErrorKind::kConfig, "{} has no column '{}' to key its messages by", schema.name, name)
          .Hint("name only columns that every table has in `key`, or leave it out to use each table's own");
    }
    key.push_back(static_cast<std::size_t>(column - schema.columns.begin()));
  }
  return key;
}

}  // namespace levada
