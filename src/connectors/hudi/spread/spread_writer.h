#pragma once

#include <memory>

#include "connectors/hudi/write/lake_writer.h"
#include "engine/spread/spread_writer.h"

namespace levada::hudi {

/// `lake` is the sink's own, which Sink::Recover sets. All the arguments must outlive the result.
std::unique_ptr<SpreadWriter> MakeSpreadWriter(const Storage& storage, const Location& location,
                                               const Settings& settings, bool may_reject,
                                               const std::unique_ptr<LakeWriter>& lake);

}  // namespace levada::hudi
