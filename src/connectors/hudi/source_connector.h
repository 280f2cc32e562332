#pragma once

#include <memory>

#include "engine/connector.h"

namespace levada::hudi {

std::unique_ptr<SourceConnector> MakeSourceConnector();

}  // namespace levada::hudi
