#include "engine/table_choice.h"

#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "config/spelling.h"

namespace levada {

Result<TableName> ChooseTable(std::span<const TableName> tables, std::string_view text) {
  std::vector<TableName> namesakes;
  std::vector<std::string> spellings;
  for (const TableName& name : tables) {
    if (format_as(name) == text) return name;
    if (name.table == text) namesakes.push_back(name);
    spellings.push_back(text.contains('.') ? format_as(name) : name.table);
  }
  if (namesakes.size() == 1) return namesakes.front();
  if (!namesakes.empty()) {
    return Fail(ErrorKind::kConfig, "{} tables are called {}", namesakes.size(), text)
        .Hint("name one of {}", fmt::join(namesakes, ", "));
  }
  Error unknown = Fail(ErrorKind::kConfig, "this pipeline captures no table {}", text);
  const auto nearest =
      NearestSpelling(text, std::vector<std::string_view>(spellings.begin(), spellings.end()));
  return nearest ? std::move(unknown).Hint("did you mean '{}'?", *nearest) : std::move(unknown);
}

}  // namespace levada
