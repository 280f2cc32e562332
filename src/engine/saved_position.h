#pragma once

#include <optional>
#include <string_view>

#include "base/result.h"
#include "model/checkpoint.h"

namespace levada {

/// The hint of an error whose way out is to forget the position.
inline constexpr std::string_view kStartAfresh = "`levada reset` starts the pipeline afresh";

/// Such a checkpoint counts as none. A reset commits one, and so does the repair of a sink that had none.
bool SaysNothing(const Checkpoint& checkpoint);

/// What a source with `scheme` goes on from, given what its sink has recovered.
/// The checkpoint of another kind of source is a kConfig error.
Result<std::optional<Checkpoint>> PositionFor(std::string_view scheme, std::optional<Checkpoint> recovered);

/// Whether a source would go on alike from both.
bool SamePosition(const Checkpoint& a, const Checkpoint& b);

}  // namespace levada
