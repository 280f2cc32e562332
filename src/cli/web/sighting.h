#pragma once

#include <string_view>
#include <vector>

#include "cli/board.h"
#include "engine/backlog_units.h"
#include "engine/progress.h"

namespace levada::cli {

/// A pipeline, and how it stood when the board was looked at.
struct Sighting {
  Watched pipeline;
  ProgressReport report;
};

std::vector<Sighting> LookAt(const Board& board);

// The words that the metrics and the JSON share.
std::string_view NameOf(ProgressReport::Phase phase);
std::string_view NameOf(ProgressReport::Operation operation);

inline double Seconds(std::chrono::duration<double> time) { return time.count(); }

}  // namespace levada::cli
