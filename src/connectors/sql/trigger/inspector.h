#pragma once

#include <memory>

#include "connectors/sql/trigger/settings.h"
#include "engine/inspector.h"

namespace levada::sql::trigger {

/// `settings` must outlive the result.
std::unique_ptr<SourceInspector> MakeInspector(const Settings& settings);

}  // namespace levada::sql::trigger
