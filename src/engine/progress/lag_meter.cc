#include "engine/progress/lag_meter.h"

#include <algorithm>

namespace levada::progress {

void LagMeter::Connected(Time now) {
  if (!is_connected_) last_heard_ = now;
  is_connected_ = has_begun_ = true;
}

void LagMeter::Disconnected(Time now) {
  StartWaiting(now);
  is_connected_ = is_behind_ = false;
  has_begun_ = true;
  emitted_ = delivered_;
  marks_.clear();
}

void LagMeter::Behind(bool is_behind, Time now) {
  if (is_behind) StartWaiting(now);
  is_behind_ = is_behind;
  if (is_behind) return;
  if (marks_.empty() || marks_.back().parcels != emitted_) marks_.push_back({.parcels = emitted_});
  marks_.back().time = now;
  PassMarks();
}

void LagMeter::Emitted(Time now) {
  StartWaiting(now);
  ++emitted_;
}

void LagMeter::Delivering(std::optional<Time> first_change) {
  if (first_change) oldest_ = first_change;
}

void LagMeter::Delivered(std::optional<Time> last_change, Time now) {
  if (last_change) oldest_ = last_change;
  last_heard_ = now;
  ++delivered_;
  PassMarks();
}

std::optional<std::chrono::milliseconds> LagMeter::Lag(Time now) const {
  using std::chrono::milliseconds;
  if (!has_begun_) return std::nullopt;
  if (!oldest_ || (!IsKnownToWait() && now - last_heard_ >= kSilence)) return milliseconds(0);
  const Time until = IsKnownToWait() ? now : last_heard_;
  return std::max(milliseconds(0), std::chrono::floor<milliseconds>(until - *oldest_));
}

void LagMeter::StartWaiting(Time now) {
  if (!oldest_ || (!IsKnownToWait() && now - last_heard_ >= kSilence)) oldest_ = now;
}

void LagMeter::PassMarks() {
  for (; !marks_.empty() && marks_.front().parcels <= delivered_; marks_.pop_front()) {
    oldest_ = IsKnownToWait() ? std::optional(marks_.front().time) : std::nullopt;
  }
}

}  // namespace levada::progress
