#pragma once

#include <memory>

#include "connectors/kafka/sink_settings.h"
#include "engine/inspector.h"

namespace levada::kafka {

/// `settings` must outlive the result.
std::unique_ptr<SinkInspector> MakeInspector(const SinkSettings& settings);

}  // namespace levada::kafka
