#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "compat/flink_cdc/functions.h"

/// Flink CDC's projections and filters in DuckDB's SQL.
namespace levada::compat::flink_cdc {

/// One item of a projection.
struct Projected {
  [[nodiscard]] bool is_star() const { return name.empty(); }
  [[nodiscard]] bool is_computed() const { return !is_star() && sql != QuoteName(name); }

  std::string name;
  std::string sql;
  std::set<std::string> reads;  ///< The table's columns that it uses, in lower case.
};

Result<std::vector<Projected>> TranslateProjection(std::string_view text, const Scope& scope);

/// A condition over the table's own columns: a name that `projection` computes stands for its expression.
Result<std::string> TranslateFilter(std::string_view text, std::span<const Projected> projection,
                                    const Scope& scope);

}  // namespace levada::compat::flink_cdc
