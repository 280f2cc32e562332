#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "base/result.h"
#include "config/schema_change_policy.h"
#include "engine/kept_shape.h"
#include "engine/shape_memory.h"
#include "model/change_batch.h"
#include "model/checkpoint.h"

namespace levada {

/// Applies a schema-change policy to what the transforms give, before the sink sees it. It learns of a change
/// from its SchemaChange, or else from the first rows of the new shape, so it works with any source.
///
/// Batches must pass one at a time and in the source's order. The work is per run of rows, never per row.
class SchemaGate {
 public:
  /// Goes on from what `start` remembers, if anything. `policy` must outlive the gate.
  static Result<SchemaGate> Open(const SchemaChangePolicy& policy, const std::optional<Checkpoint>& start);

  /// Fails, with kConfig, at a change that the policy stops at or cannot withhold. What it gives after
  /// that must be thrown away.
  Result<ChangeBatch> Pass(ChangeBatch batch);

  /// What the checkpoint after the last batch must hold.
  std::shared_ptr<const ShapeMemory> Memory();

 private:
  using ChangePtr = std::shared_ptr<const SchemaChange>;
  class Output;

  explicit SchemaGate(const SchemaChangePolicy& policy) : policy_(&policy) {}

  Result<void> Admit(RowRun run, Output& output);
  Result<void> Admit(Truncate truncate, Output& output) const;
  Result<void> Admit(ChangePtr change, Output& output);
  Result<void> AdmitDrop(const SchemaChange& drop, Output& output);

  /// Brings the table called `name` to the shape `source`. `origin` is null if only its rows tell of that.
  Result<Shapes> Advance(const TableName& name, const SchemaPtr& source, Renames renames,
                         const Origin* origin);

  [[nodiscard]] Result<void> CheckForStop(const TableName& name, std::span<const Difference> differences,
                                          const Origin* origin) const;

  const SchemaChangePolicy* policy_;
  std::map<TableName, Shapes> tables_;
  std::shared_ptr<const ShapeMemory> memory_;  ///< Null if `tables_` has changed since it was made.
};

}  // namespace levada
