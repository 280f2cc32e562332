#include "engine/reconcile/window.h"

#include <algorithm>
#include <bit>

namespace levada::reconcile {
namespace {

constexpr std::size_t kBytesPerBucket = 512;
constexpr std::size_t kLookAhead = 8;

}  // namespace

Window::Window(Tally& tally, std::size_t memory)
    : tally_(tally), capacity_(memory), buckets_(std::bit_ceil(memory / kBytesPerBucket)) {}

Result<void> Window::Add(Side side, PackedRows rows) {
  const std::size_t count = rows.rows.size();
  weight_ += rows.weight();
  waiting_[std::to_underlying(side)] += count;
  const PackedRows& packed =
      batches_.emplace_back(side, std::move(rows), std::vector<bool>(count), count).packed;
  for (std::uint32_t index = 0; index < count; ++index) {
    if (index + kLookAhead < count) __builtin_prefetch(&BucketOf(packed.rows[index + kLookAhead]));
    if (Pair(index)) LEVADA_TRY(tally_.AddSettled(packed.whole(packed.rows[index])));
  }
  while (!batches_.empty() && (weight_ > capacity_ || batches_.front().unpaired == 0))
    LEVADA_TRY(DropOldest());
  return {};
}

bool Window::Pair(std::uint32_t index) {
  Batch& batch = batches_.back();
  const PackedRows::Row& row = batch.packed.rows[index];
  const auto hash = static_cast<std::uint32_t>(row.hash >> 32);
  Waiter* vacant = nullptr;
  for (Waiter& waiter : BucketOf(row).waiters) {
    if (waiter.batch < oldest_) {
      vacant = &waiter;
    } else if (waiter.hash == hash) {
      Batch& other = batches_[waiter.batch - oldest_];
      const PackedRows::Row& twin = other.packed.rows[waiter.row];
      if (other.side == batch.side || other.packed.compared(twin) != batch.packed.compared(row)) continue;
      MarkPaired(other, waiter.row);
      MarkPaired(batch, index);
      waiter = {};
      return true;
    }
  }
  if (vacant != nullptr) *vacant = {oldest_ + batches_.size() - 1, index, hash};
  return false;
}

void Window::MarkPaired(Batch& batch, std::uint32_t index) {
  batch.is_paired[index] = true;
  --batch.unpaired;
  --waiting_[std::to_underlying(batch.side)];
}

Result<void> Window::DropOldest() {
  const Batch& batch = batches_.front();
  for (std::size_t index = 0, left = batch.unpaired; left > 0; ++index) {
    if (batch.is_paired[index]) continue;
    LEVADA_TRY(tally_.Add(batch.side, batch.packed.whole(batch.packed.rows[index])));
    --left;
  }
  waiting_[std::to_underlying(batch.side)] -= batch.unpaired;
  weight_ -= batch.packed.weight();
  batches_.pop_front();
  ++oldest_;
  return {};
}

Result<void> Window::Flush() {
  while (!batches_.empty()) LEVADA_TRY(DropOldest());
  return {};
}

}  // namespace levada::reconcile
