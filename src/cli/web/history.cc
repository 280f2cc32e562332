#include "cli/web/history.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace levada::cli {

void History::Record(std::span<const Sighting> sightings, Time now) {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, Track> earlier = std::exchange(tracks_, {});
  for (const auto& [pipeline, report] : sightings) {
    Track& track = tracks_[pipeline.name] = std::move(earlier[pipeline.name]);
    if (std::exchange(track.began, report.began) != report.began) {
      track.seen = report.began;
      track.delivered = 0;
    }
    const auto rows =
        static_cast<double>(report.delivered - std::exchange(track.delivered, report.delivered));
    const double seconds = std::max(Seconds(now - std::exchange(track.seen, now)), Seconds(kInterval));
    if (track.samples.size() == kSamples) track.samples.pop_front();
    track.samples.emplace_back(floor<std::chrono::milliseconds>(now), rows / seconds, report.lag);
  }
}

std::vector<History::Sample> History::After(const std::string& pipeline, Time time) const {
  const std::scoped_lock lock(mutex_);
  const auto track = tracks_.find(pipeline);
  if (track == tracks_.end()) return {};
  return {std::from_range, track->second.samples |
                               std::views::filter([&](const Sample& sample) { return sample.time > time; })};
}

}  // namespace levada::cli
