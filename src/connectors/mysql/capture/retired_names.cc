#include "connectors/mysql/capture/retired_names.h"

#include <algorithm>

namespace levada::mysql {
namespace {

constexpr std::size_t kMostNames = 2000;

/// No table has this name, so it stands for all.
const TableName kEveryName;

}  // namespace

RetiredNames::RetiredNames(std::vector<TableName> names)
    : names_(std::make_shared<const std::vector<TableName>>(std::move(names))) {}

bool RetiredNames::Contains(const TableName& name) const {
  return std::ranges::contains(*names_, kEveryName) || std::ranges::contains(*names_, name);
}

void RetiredNames::Add(const TableName& name) {
  if (Contains(name)) return;
  std::vector<TableName> names = *names_;
  names.push_back(name);
  *this = RetiredNames(names.size() > kMostNames ? std::vector{kEveryName} : std::move(names));
}

}  // namespace levada::mysql
