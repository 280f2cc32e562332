#include "engine/group/seating.h"

#include <utility>

namespace levada::group {

Result<void> Seating::Add(const std::string& seat, Result<std::optional<Checkpoint>> read,
                          Checkpoints& found) {
  if (!read && read.error().kind() == ErrorKind::kBadData) {
    found.emplace(seat, std::move(read).error());
  } else if (std::optional<Checkpoint> checkpoint = LEVADA_TRY(std::move(read))) {
    found.emplace(seat, *std::move(checkpoint));
  }
  return {};
}

}  // namespace levada::group
