#pragma once

#include <span>
#include <string>

#include "cli/web/sighting.h"

namespace levada::cli {

/// In Prometheus's text format. No label holds a table's name or anything from a row. docs/monitoring.md
/// lists every metric.
std::string MetricsText(std::span<const Sighting> sightings, ProgressReport::Time process_began);

}  // namespace levada::cli
