#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <stop_token>
#include <vector>

#include "engine/pipeline.h"
#include "engine/reconcile/mending.h"

namespace levada::reconcile {

/// Compares the tables of a pipeline's sink with its source's, while both may be written.
class Verifier {
 public:
  /// Fails if the source or the sink has no tables to compare. `pipeline` must outlive the result.
  static Result<Verifier> Make(const Pipeline& pipeline, std::stop_token stop);

  /// Finds the rows that are wrong and stay so: those that a running pipeline puts right, or only touches,
  /// within the time to settle are taken to have been on their way. Changes nothing.
  Result<void> Survey();

  /// Fails if mending what was found would delete too much.
  [[nodiscard]] Result<void> CheckDeletions() const;

  /// Takes the sink from its owner for a moment, looks once more, and mends in one commit what is still
  /// wrong. The sink's checkpoint stays as it is. Fails if a last look finds that some of it had no effect.
  Result<void> Repair();

  /// The tables that differ. After a repair, what it mended.
  [[nodiscard]] std::span<const Mending> findings() const { return findings_; }
  [[nodiscard]] std::uint64_t wrong_rows() const;

  [[nodiscard]] std::uint64_t compared_rows() const { return compared_rows_; }

 private:
  Verifier(const Pipeline& pipeline, std::stop_token stop) : pipeline_(&pipeline), stop_(std::move(stop)) {}

  struct Sight {
    std::vector<Mending> findings;
    std::uint64_t restless = 0;  ///< How many of their rows have changed since the look before.
  };

  /// The first look is at all tables. A later one gives those of the findings that still hold.
  Result<Sight> Look(bool is_first);

  [[nodiscard]] Result<void> CheckReplay(const std::optional<Checkpoint>& position) const;
  Result<void> Deliver(const std::optional<Checkpoint>& position);

  const Pipeline* pipeline_;
  std::stop_token stop_;
  std::vector<Mending> findings_;
  std::uint64_t compared_rows_ = 0;
};

}  // namespace levada::reconcile
