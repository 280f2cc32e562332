#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "engine/backlog.h"

namespace levada {

/// In the plural, as messages, metrics and JSON have it.
inline std::string_view NameOf(Backlog::Unit unit) {
  return std::array{"bytes", "records", "files", "commits"}.at(std::to_underlying(unit));
}

}  // namespace levada
