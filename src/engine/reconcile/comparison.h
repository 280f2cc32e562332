#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "engine/reconcile/destinations.h"
#include "engine/reconcile/differences.h"

namespace levada::reconcile {

/// What one comparison is asked beyond its differences.
struct Wishes {
  bool gains_columns = true;  ///< As for Yardstick::Make.
  /// If the kept table is empty, the missing rows may stay in the source's order, which spares sorting them.
  bool allows_any_order = false;

  // Called on another thread, if set.
  std::function<Result<void>()> begin_copy;  ///< Before the first fed row, and again if they all come again.
  std::function<Result<void>(const PackedRows&)> copy;
};

/// Compares tables one after another, in bounded memory, whatever their size and the order of their rows.
/// After a failure it is of no more use.
class Comparer {
 public:
  Comparer(std::string spill_directory, std::size_t memory, const std::stop_token& stop);

  /// What the scans must be opened with, so that a failure of one side ends the other.
  [[nodiscard]] std::stop_token stop() const { return halt_.get_token(); }

  /// Reads both sides to their ends, and fails unless it can.
  Result<Differences> Compare(const Destination& fed, const KeptTable& kept, const Wishes& wishes);

 private:
  class Pass;

  std::string spill_directory_;
  std::size_t share_;  ///< Of the memory: the window, the tally and the differences have one each.
  std::shared_ptr<Scratch> scratch_;
  std::stop_source halt_;
  std::stop_callback<std::function<void()>> forward_stop_;
};

}  // namespace levada::reconcile
