#pragma once

#include <memory>
#include <vector>

#include "model/table_schema.h"

namespace levada::mysql {

/// Names under which the sink may still hold rows of a table that was since dropped, renamed or left out.
/// A table that takes such a name must be truncated and copied. Cheap to copy.
class RetiredNames {
 public:
  RetiredNames() = default;
  explicit RetiredNames(std::vector<TableName> names);

  [[nodiscard]] bool Contains(const TableName& name) const;
  [[nodiscard]] const std::vector<TableName>& names() const { return *names_; }

  /// Past a limit it stops listing names and contains them all, which costs only needless copies.
  void Add(const TableName& name);

 private:
  std::shared_ptr<const std::vector<TableName>> names_ = std::make_shared<const std::vector<TableName>>();
};

}  // namespace levada::mysql
