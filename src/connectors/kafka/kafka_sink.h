#pragma once

#include <memory>

#include "connectors/kafka/sink_settings.h"
#include "engine/sink.h"
#include "formats/encoder.h"

namespace levada::kafka {

/// Reaches no broker until Recover.
std::unique_ptr<Sink> MakeSink(SinkSettings settings, std::unique_ptr<Encoder> encoder);

}  // namespace levada::kafka
