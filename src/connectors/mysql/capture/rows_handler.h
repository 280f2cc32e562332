#pragma once

#include "connectors/mysql/capture/change_stream.h"

namespace levada::mysql {

/// Whether the server may have run foreign-key actions for this event without logging their rows.
bool LeavesOutCascades(const Record& record, const RowPlan& plan);

/// Puts one rows event in the stream. Most are only copied there; one is decoded at once if a copy or a gap
/// depends on its values.
Result<void> HandleRows(const Record& record, const RowPlanPtr& plan, const SchemaTracker& tracker,
                        ChangeStream& stream);

}  // namespace levada::mysql
