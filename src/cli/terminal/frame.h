#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/progress.h"

/// Progress in words and bars.
namespace levada::cli {

/// A pipeline as it is shown.
struct Sight {
  std::string name;  ///< Empty if it is alone in the process.
  ProgressReport report;
  double rate = 0;  ///< Rows a second, of late.
  ProgressReport::Time time;
};

struct Screen {
  int columns = 80;
  int rows = 24;
  bool has_colour = false;
};

/// A line for each pipeline, and one for each table that is being copied, as far as they fit a part of
/// `screen`.
std::vector<std::string> DrawFrame(std::span<const Sight> sights, const Screen& screen);

/// The same for a log: one line, without the name.
std::string DescribeProgress(const Sight& sight);

}  // namespace levada::cli
