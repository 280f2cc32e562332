#pragma once

#include <memory>

#include "engine/connector.h"

namespace levada::kafka {

/// `kafka://host:port/TOPIC`: records in topics, exactly once. docs/kafka.md says what is promised.
std::unique_ptr<SinkConnector> MakeSinkConnector();

}  // namespace levada::kafka
