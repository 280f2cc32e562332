#pragma once

#include <vector>

#include "connectors/tail/flume_positions.h"
#include "connectors/tail/roster.h"
#include "connectors/tail/selection.h"
#include "connectors/tail/settings.h"
#include "connectors/tail/watcher.h"
#include "formats/lines/line_format.h"

namespace levada::tail {

struct ScanRequest {
  const Settings& settings;
  const Selection& selection;
  const lines::LineFormat& format;
  Watcher* watcher = nullptr;                ///< Is told of all that is listed. May be null.
  const FlumePositions* imported = nullptr;  ///< Set at a pipeline's very first start, and only then.
};

struct ScanResult {
  std::vector<LogNumber> woken;  ///< The logs that may have something new, in the order to read them.
  bool unsettled = false;        ///< Files were moving, so some were left for another scan.
};

/// Brings the roster in line with the directories: follows logs into their new names and copies, adds new
/// ones, and forgets those that are gone. Others may rotate files all the while.
ScanResult Scan(Roster& roster, const ScanRequest& request);

/// Warns if lines of a log that was not found again may be missing.
void WarnOfLoss(Roster& roster, const LogFile& lost, const Settings& settings);

}  // namespace levada::tail
