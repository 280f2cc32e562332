#include "engine/saved_position.h"

#include <algorithm>

namespace levada {

bool SaysNothing(const Checkpoint& checkpoint) {
  return checkpoint.source.empty() && checkpoint.splits.empty() && checkpoint.blobs.empty();
}

Result<std::optional<Checkpoint>> PositionFor(std::string_view scheme, std::optional<Checkpoint> recovered) {
  if (!recovered || SaysNothing(*recovered)) return std::nullopt;
  if (recovered->source.empty() || recovered->source == scheme) return recovered;
  return Fail(ErrorKind::kConfig, "this pipeline's saved position is of a {} source, not a {} one",
              recovered->source, scheme)
      .Hint("{}", kStartAfresh);
}

bool SamePosition(const Checkpoint& a, const Checkpoint& b) {
  return a.splits == b.splits && std::ranges::equal(a.blobs, b.blobs, [](const auto& x, const auto& y) {
           return x.first == y.first && x.second->hash == y.second->hash;
         });
}

}  // namespace levada
