#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "engine/reconcile/packed_rows.h"
#include "engine/reconcile/tally.h"

namespace levada::reconcile {

/// Pairs off identical rows that the two sides give at about the same time, which spares the tally all but
/// their keys. Two copies of a table mostly come in one order, but nothing depends on that except speed: a
/// row that finds no twin here goes to the tally.
class Window {
 public:
  /// `tally` must outlive it.
  Window(Tally& tally, std::size_t memory);

  Result<void> Add(Side side, PackedRows rows);

  /// The side whose next rows are the likelier to find twins.
  [[nodiscard]] Side lagging() const { return waiting_[0] <= waiting_[1] ? Side::kFed : Side::kKept; }

  /// Hands the tally all that still waits.
  Result<void> Flush();

 private:
  struct Batch {
    Side side;
    PackedRows packed;
    std::vector<bool> is_paired;
    std::size_t unpaired = 0;
  };

  /// A row that waits, unless its batch has left the window. Batches count from 1.
  struct Waiter {
    std::uint64_t batch = 0;
    std::uint32_t row = 0;
    std::uint32_t hash = 0;  ///< The half that does not choose the bucket.
  };

  /// A row that finds its bucket full waits where no twin can find it.
  struct alignas(64) Bucket {
    std::array<Waiter, 4> waiters;
  };

  Bucket& BucketOf(const PackedRows::Row& row) { return buckets_[row.hash & (buckets_.size() - 1)]; }

  /// Pairs off a row of the newest batch, or else has it wait.
  bool Pair(std::uint32_t index);
  void MarkPaired(Batch& batch, std::uint32_t index);
  Result<void> DropOldest();

  Tally& tally_;
  std::size_t capacity_;
  std::vector<Bucket> buckets_;
  std::deque<Batch> batches_;
  std::uint64_t oldest_ = 1;
  std::size_t weight_ = 0;
  std::array<std::size_t, 2> waiting_{};  ///< By side.
};

}  // namespace levada::reconcile
