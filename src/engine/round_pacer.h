#pragma once

#include <chrono>
#include <cstdint>
#include <stop_token>

#include "config/options.h"

namespace levada {

/// How a source reads in rounds. A round takes what the source holds at its start, up to a size, and has one
/// checkpoint, at its end, so that a sink commits all of it or none. A `once` run is one round.
struct RoundOptions {
  /// All but `round_size`, whose unit is the source's own.
  void Declare(OptionSet& options);

  [[nodiscard]] bool is_on() const { return is_wanted || size > 0 || interval.count() > 0; }

  bool is_wanted = false;
  std::int64_t size = 0;                  ///< 0 for no limit.
  std::chrono::milliseconds interval{0};  ///< 0 to go by what the last round found.
  std::int64_t idle_rounds = 0;           ///< So many in a row that find nothing end the run. 0 for never.
};

/// Says when a source's next round begins. The first begins when this is made.
class RoundPacer {
 public:
  /// How much a round took of what was there.
  enum class Haul : std::uint8_t { kNothing, kAll, kPart };

  /// `idle` is how often to look while there is nothing.
  RoundPacer(const RoundOptions& options, std::chrono::milliseconds idle) : options_(options), idle_(idle) {}

  /// Says whether there is to be another, which there is not once a stop is requested.
  [[nodiscard]] bool AwaitNext(Haul last, const std::stop_token& stop);

 private:
  const RoundOptions options_;
  const std::chrono::milliseconds idle_;
  std::int64_t idle_rounds_ = 0;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace levada
