#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "transforms/step.h"

/// The conditions that are worth running without DuckDB, whose cost for each batch would be several times
/// theirs. Anything that is not plainly understood is left to DuckDB, so the two never disagree.
namespace levada::transforms {

/// Comparisons and tests for NULL, of columns and literals, under AND, OR and NOT.
struct SimpleCondition {
  enum class Kind : std::uint8_t { kAnd, kOr, kNot, kIsNull, kCompare };

  struct Operand {
    enum class Kind : std::uint8_t { kColumn, kNumber, kText };

    Kind kind = Kind::kColumn;
    std::string text;  ///< Without quotes.
  };

  /// The ways in which a comparison's operands may be ordered for it to hold.
  struct Orders {
    bool less = false, equal = false, greater = false;
  };

  /// Nothing if `sql` is anything else. IN and BETWEEN become comparisons.
  static std::optional<SimpleCondition> Parse(std::string_view sql);

  [[nodiscard]] bool Reads(std::string_view column) const;

  Kind kind = Kind::kCompare;
  std::vector<SimpleCondition> parts;  ///< Of AND, OR and NOT.
  std::vector<Operand> operands;       ///< Of the others.
  Orders orders;
};

/// Keeps the rows that meet `condition`. Nothing if it names no column of `schema`, or needs a conversion.
std::optional<TablePlan::Apply> BindCondition(const SimpleCondition& condition, const TableSchema& schema);

}  // namespace levada::transforms
