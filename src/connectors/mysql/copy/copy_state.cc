#include "connectors/mysql/copy/copy_state.h"

#include <ranges>

namespace levada::mysql {

void CopyState::Retain(const std::function<bool(const TableName&)>& keep) {
  if (remaining().empty() || !keep(remaining().front())) progress = {};
  tables =
      std::make_shared<const std::vector<TableName>>(std::from_range, remaining() | std::views::filter(keep));
  finished = 0;
}

void CopyState::Append(std::span<const TableName> names) {
  std::vector<TableName> longer = *tables;
  longer.append_range(names);
  tables = std::make_shared<const std::vector<TableName>>(std::move(longer));
}

}  // namespace levada::mysql
