#pragma once

#include <memory>

#include "connectors/kafka/source/source_settings.h"
#include "engine/inspector.h"

namespace levada::kafka {

/// `settings` must outlive the result.
std::unique_ptr<SourceInspector> MakeInspector(const SourceSettings& settings);

}  // namespace levada::kafka
