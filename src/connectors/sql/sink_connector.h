#pragma once

#include <memory>

#include "databases/dialect.h"
#include "engine/connector.h"

namespace levada::sql {

std::unique_ptr<SinkConnector> MakeSinkConnector(Engine engine);

}  // namespace levada::sql
