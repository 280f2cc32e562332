#include "cli/web/sighting.h"

#include <array>
#include <utility>

namespace levada::cli {

std::vector<Sighting> LookAt(const Board& board) {
  std::vector<Sighting> sightings;
  for (Watched& pipeline : board()) {
    ProgressReport report = pipeline.progress->Report();
    sightings.emplace_back(std::move(pipeline), std::move(report));
  }
  return sightings;
}

std::string_view NameOf(ProgressReport::Phase phase) {
  return std::array{"starting", "copying", "streaming", "retrying", "done", "failed"}.at(
      std::to_underlying(phase));
}

std::string_view NameOf(ProgressReport::Operation operation) {
  return std::array{"read", "create", "update", "delete", "cascade"}.at(operation);
}

}  // namespace levada::cli
