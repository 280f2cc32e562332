#pragma once

#include <memory>

#include "databases/dialect.h"
#include "engine/connector.h"

namespace levada::sql {

/// A source that captures by queries: `capture=poll`, `trigger`, `diff` or `copy`.
std::unique_ptr<SourceConnector> MakeSourceConnector(Engine engine);

}  // namespace levada::sql
