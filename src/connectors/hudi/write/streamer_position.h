#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "connectors/hudi/settings.h"
#include "connectors/hudi/table/table.h"
#include "model/checkpoint.h"

/// Between a pipeline's checkpoints and HoodieStreamer's, so that either can go on where the other stopped.
namespace levada::hudi {

/// Where the source of a pipeline that writes only `table` is to start. `own` is what its journal says.
Result<std::optional<Checkpoint>> StartOf(const Table& table, std::optional<Checkpoint> own,
                                          const Settings& settings);

/// `checkpoint` as the journal is to keep it: with the options that act once, which have then done so.
Checkpoint WithActedOptions(Checkpoint checkpoint, const Settings& settings);

/// What the table's commit of `checkpoint` is to say. `journal` is the way to the pipeline's.
std::optional<StreamerMark> MarkFor(const Table& table, const Checkpoint& checkpoint,
                                    const Settings& settings, const std::string& journal);

}  // namespace levada::hudi
