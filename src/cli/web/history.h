#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/web/sighting.h"

namespace levada::cli {

/// Each pipeline's recent throughput and lag, so that the plots are full when the page opens. Safe from any
/// thread.
class History {
 public:
  using Time = ProgressReport::Time;

  static constexpr std::chrono::seconds kInterval{1};
  static constexpr std::size_t kSamples = 900;

  struct Sample {
    Time time;  ///< In whole milliseconds.
    double rows_per_second = 0;
    std::optional<std::chrono::milliseconds> lag;
  };

  /// Adds a sample for each, and forgets the pipelines that are gone.
  void Record(std::span<const Sighting> sightings, Time now);

  [[nodiscard]] std::vector<Sample> After(const std::string& pipeline, Time time) const;

 private:
  struct Track {
    Time began;  ///< A reload starts the counts anew.
    Time seen;
    std::uint64_t delivered = 0;
    std::deque<Sample> samples;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Track> tracks_;
};

}  // namespace levada::cli
