#pragma once

#include <optional>

#include "transforms/step.h"

/// A step's plan for one schema, with all that follows from it for keys and cascades.
namespace levada::transforms {

struct StepPlan {
  TablePlan::Apply apply;     ///< Empty if the rows pass as they are.
  SchemaPtr output;           ///< Null if it is the input's own schema.
  bool inherits_key = false;  ///< So a row must not become several.
  /// Of a cascade: a column that the step reads, and so cannot have changed behind its back.
  std::optional<std::string> read_column;
};

Result<StepPlan> PlanRows(const Step& step, const TableSchema& schema);
Result<StepPlan> PlanCascade(const Step& step, const TableSchema& schema);

/// Fails if `change` gives a hidden column, or its table, a name under which the step would show it.
Result<void> CheckStaysHidden(const Step& step, const SchemaChange& change);

}  // namespace levada::transforms
