#pragma once

#include <memory>

#include "connectors/hudi/read/hudi_source.h"
#include "engine/inspector.h"

namespace levada::hudi {

/// The arguments must outlive the result.
std::unique_ptr<SourceInspector> InspectSource(const Storage& storage, const SourceSettings& settings);

}  // namespace levada::hudi
