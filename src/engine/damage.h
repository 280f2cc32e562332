#pragma once

#include <string_view>
#include <utility>

#include "base/result.h"
#include "engine/saved_position.h"

namespace levada {

/// Adds `way_out` as the hint, if `loaded` failed because what a sink had stored is damaged.
template <typename T>
Result<T> AdviseOnDamage(Result<T> loaded, std::string_view way_out = kStartAfresh) {
  if (loaded || loaded.error().kind() != ErrorKind::kBadData) return loaded;
  return std::move(loaded).error().Hint("{}", way_out);
}

}  // namespace levada
