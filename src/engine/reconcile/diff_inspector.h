#pragma once

#include <memory>

#include "engine/inspector.h"

namespace levada::reconcile {

/// `tables` is that of the source whose tables are compared. Without snapshots, rounds compare them with the
/// sink's own, and there is never anything to copy again.
std::unique_ptr<SourceInspector> MakeDiffInspector(std::unique_ptr<SourceInspector> tables,
                                                   bool has_snapshots);

}  // namespace levada::reconcile
