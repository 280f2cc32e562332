#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/web/access.h"
#include "cli/web/history.h"
#include "cli/web/sighting.h"

namespace levada::cli {

/// What the page is drawn from, with the samples after `since`. docs/monitoring.md describes it.
std::string StatusJson(std::span<const Sighting> sightings, Access access, const History& history,
                       History::Time since);

/// `text` with U+FFFD for what is not UTF-8, as the JSON has it.
std::string AsUtf8(std::string_view text);

}  // namespace levada::cli
