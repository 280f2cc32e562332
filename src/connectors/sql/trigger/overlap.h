#pragma once

#include <stop_token>

#include "connectors/sql/source/key_scan.h"
#include "connectors/sql/trigger/design.h"
#include "connectors/sql/trigger/settings.h"

namespace levada::sql::trigger {

/// Takes out of a log the changes that a copy is about to show, so that none comes twice. `snapshot` has
/// begun the copy's snapshot, from which it will read the rows after `place`.
///
/// The log is edited at once, on a connection of its own, since any of those rows may be the last that is
/// committed. If none is, the next copy starts at `place` too, and its later snapshot has the same changes.
Result<void> DropOverlap(Session& snapshot, const Capture& capture, const KeyPlace& place,
                         const Settings& settings, std::int64_t owner, const std::stop_token& stop);

}  // namespace levada::sql::trigger
