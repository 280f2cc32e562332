#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "formats/name_template.h"
#include "model/table_schema.h"

namespace levada::hudi {

/// Where a sink's tables and its journal lie. Immutable.
class Location {
 public:
  /// `path` may have `{database}` and `{table}`.
  static Result<Location> Parse(std::string_view path, std::string_view pipeline);

  [[nodiscard]] std::string PathOf(const TableName& table) const;
  /// The one table, or the directory that all lie in.
  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] const std::string& journal() const { return journal_; }
  [[nodiscard]] bool is_one_table() const { return is_one_table_; }

 private:
  explicit Location(NameTemplate below_root) : below_root_(std::move(below_root)) {}

  std::string root_;
  NameTemplate below_root_;
  std::string journal_;
  bool is_one_table_ = false;
};

}  // namespace levada::hudi
