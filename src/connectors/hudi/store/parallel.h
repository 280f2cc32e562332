#pragma once

#include <functional>
#include <vector>

#include "base/result.h"

namespace levada::hudi {

using Tasks = std::vector<std::function<Result<void>()>>;

// Both return once every task has ended, or one has failed and those that had started have ended.

/// For tasks that compute: a thread for each core, but few enough that their buffers stay small in sum.
Result<void> RunBusy(const Tasks& tasks);

/// For tasks that wait for the disk, which serves syncs that come together with one flush.
Result<void> RunWaiting(const Tasks& tasks);

}  // namespace levada::hudi
