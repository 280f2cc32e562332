#pragma once

#include <memory>

#include "databases/database.h"
#include "engine/connector.h"

namespace levada::sql {

/// A source that captures by queries: `capture=poll`, `trigger`, `diff` or `copy`.
std::unique_ptr<SourceConnector> MakeSourceConnector(Engine engine);

/// The same for a database whose log can be read too. `log` is `capture=log`, which is then the default.
std::unique_ptr<SourceConnector> MakeSourceConnector(std::unique_ptr<DatabaseOptions> database,
                                                     std::unique_ptr<SourceConnector> log);

}  // namespace levada::sql
