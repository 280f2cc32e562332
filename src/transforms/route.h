#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/transform.h"
#include "transforms/scope.h"

namespace levada::transforms {

/// Sends the tables of its scope to another name.
struct Route {
  void Declare(OptionSet& options);

  /// Called once the options are set.
  Result<void> Check() const;

  /// Nothing if `table` is not selected.
  [[nodiscard]] std::optional<TableName> Target(const TableName& table) const;

  Scope scope;
  std::string to = "{table}";
  bool merge = false;
  std::string origin_column;  ///< Empty for none.
};

/// Sends each table along every route that selects it. `label` starts its errors.
std::unique_ptr<Transform> MakeRouter(std::vector<Route> routes, std::string label);

}  // namespace levada::transforms
