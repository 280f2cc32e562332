#pragma once

#include <memory>

#include "connectors/hudi/catalog/catalog_options.h"
#include "connectors/hudi/location.h"
#include "connectors/hudi/settings.h"
#include "connectors/hudi/store/storage.h"
#include "engine/inspector.h"

namespace levada::hudi {

/// The arguments must outlive the result.
std::unique_ptr<SinkInspector> InspectSink(const Storage& storage, const Location& location,
                                           const Settings& settings, const CatalogOptions& catalog);

}  // namespace levada::hudi
