#pragma once

#include <span>

#include "compat/kettle/sync.h"

/// The job that lists a log's pending keys, looks up each row, writes it, and marks the log.
namespace levada::compat::kettle {

/// Whether it writes a constant to a column by which its own rows, or their keys, were chosen from its table.
bool IsMark(const Write& write);

/// The one of `marks` that is for the keys that led to `write`. Null if there is none.
const Write* MarkFor(const Write& write, std::span<const Write> marks);

/// Each of `writes` must have a mark.
Result<Sync> RecognizeTriggerJob(std::span<const Write> writes, std::span<const Write> marks);

}  // namespace levada::compat::kettle
