#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/progress.h"
#include "engine/progress/copy_list.h"
#include "engine/progress/lag_meter.h"
#include "engine/progress/tally.h"
#include "model/checkpoint.h"

namespace levada {

/// One run's part of a pipeline's Progress, which the engine and the source feed. Safe from any thread.
class RunProgress {
 public:
  RunProgress(Progress& whole, std::string label)
      : whole_(whole), label_(std::move(label)), copies_(whole.totals_) {}

  /// The sink says where its data ends. What it was given beyond that will come again.
  void Recovered(const std::optional<Checkpoint>& saved);

  /// What was on its way is dropped, and the run will try again.
  void Retrying(const Error& fault, bool sink_failed);

  // Each parcel in its turn. One that is dropped is forgotten when the run retries or ends.
  [[nodiscard]] progress::Tally Emitted(std::size_t weight);
  void Delivering(const progress::Tally& tally);
  void Delivered(progress::Tally tally);

  /// Of all that has been delivered.
  void Committing();
  void Committed(const Checkpoint& checkpoint);

 private:
  friend class Progress;
  friend class SourceProgress;

  using Time = ProgressReport::Time;

  /// Gives the time too, which most callers need.
  [[nodiscard]] std::pair<std::unique_lock<std::mutex>, Time> Lock() const;

  // The lock must be held for these.
  [[nodiscard]] bool retries() const { return retries_; }
  void Connect(Time now);
  void Disconnect();
  void StandAt(const Checkpoint& checkpoint);
  void AddTo(ProgressReport& report, Time now) const;

  Progress& whole_;
  const std::string label_;

  bool source_connected_ = false;
  bool sink_connected_ = false;
  bool retries_ = false;

  std::uint64_t emitted_ = 0;
  std::uint64_t delivered_ = 0;
  std::uint64_t queue_bytes_ = 0;
  std::optional<Backlog> backlog_;
  progress::LagMeter lag_;
  progress::CopyList copies_;

  std::uint64_t uncommitted_rows_ = 0;
  std::uint64_t committing_rows_ = 0;  ///< Those of them that the commit in flight holds.
  Time commit_began_;
  std::optional<Time> stuck_since_;  ///< The sink has failed, and nothing was committed since.
  std::vector<ProgressReport::Split> position_;
  std::size_t splits_ = 0;
};

}  // namespace levada
