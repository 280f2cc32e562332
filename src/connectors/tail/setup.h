#pragma once

#include <memory>

#include "connectors/tail/selection.h"
#include "connectors/tail/settings.h"
#include "formats/lines/line_format.h"

namespace levada::tail {

/// What outlives a run.
struct Setup {
  Settings settings;
  Selection selection;
  std::shared_ptr<const lines::LineFormat> format;
};

}  // namespace levada::tail
