#pragma once

#include <span>

#include "engine/reconcile/differences.h"
#include "engine/source.h"

namespace levada::reconcile {

/// What makes one table equal to its source.
struct Mending {
  Differences differences;
  ChangeBatch preface;       ///< Goes before the rows, if it has entries.
  Op arrival = Op::kCreate;  ///< How missing rows come.
};

/// The preface that tells a sink of a table that is new to it.
ChangeBatch Announcement(const SchemaPtr& schema);

/// Emits the changes, and no checkpoint. `tables` has parents before children. Deletions go first, children
/// before parents, so that a key or unique value is free before another row takes it.
Result<void> EmitChanges(std::span<const Mending> tables, const SinkTraits& sink, const Outlet& emit);

}  // namespace levada::reconcile
