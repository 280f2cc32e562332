#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>

#include "engine/progress.h"

namespace levada::progress {

/// Tells the age of the oldest change that one run has yet to deliver. It needs no timer: the age grows by
/// itself while something is known to wait.
class LagMeter {
 public:
  using Time = ProgressReport::Time;

  void Connected(Time now);

  /// What was on its way is dropped, and changes may gather unseen until the source is connected again.
  void Disconnected(Time now);

  /// Whether the source holds more than it has emitted.
  void Behind(bool is_behind, Time now);

  // Each parcel in its turn. The times are those of its first and last changes, if it has any.
  void Emitted(Time now);
  void Delivering(std::optional<Time> first_change);
  void Delivered(std::optional<Time> last_change, Time now);

  [[nodiscard]] std::optional<std::chrono::milliseconds> Lag(Time now) const;

 private:
  /// A source that has not said where it stands is taken to have caught up once it is silent for this long.
  static constexpr std::chrono::seconds kSilence{2};

  /// At `time` the source held nothing beyond its first `parcels`.
  struct CaughtUp {
    std::uint64_t parcels = 0;
    Time time;
  };

  [[nodiscard]] bool IsKnownToWait() const { return !is_connected_ || is_behind_ || delivered_ < emitted_; }
  void StartWaiting(Time now);
  void PassMarks();

  bool is_connected_ = false;
  bool has_begun_ = false;
  bool is_behind_ = false;
  std::uint64_t emitted_ = 0;
  std::uint64_t delivered_ = 0;
  std::deque<CaughtUp> marks_;  ///< At most one for each parcel on its way.
  std::optional<Time> oldest_;  ///< No change that waits is older. Empty if none waits.
  Time last_heard_;
};

}  // namespace levada::progress
