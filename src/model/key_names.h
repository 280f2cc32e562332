#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/table_schema.h"

namespace levada {

/// The names of the columns of a schema's key.
inline std::vector<std::string> KeyNames(const TableSchema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.key.size());
  for (const std::size_t column : schema.key) names.push_back(schema.columns[column].name);
  return names;
}

}  // namespace levada
