#include "engine/reconcile/feed.h"

#include "base/guarded.h"

namespace levada::reconcile {
namespace {

constexpr std::size_t kMostBatches = 8;
constexpr std::size_t kMostWeight = 4 << 20;

}  // namespace

Feed::Feed(Producer producer, std::stop_source halt)
    : halt_(std::move(halt)), thread_([this, producer = std::move(producer)] {
        Result<void> outcome =
            Guarded([&] { return producer([this](PackedRows rows) { return Push(std::move(rows)); }); });
        const std::scoped_lock lock(mutex_);
        outcome_ = std::move(outcome);
        changed_.notify_all();
      }) {}

Feed::~Feed() {
  std::unique_lock lock(mutex_);
  const bool has_ended = outcome_.has_value();
  lock.unlock();
  if (!has_ended) halt_.request_stop();
}

Result<void> Feed::Push(PackedRows rows) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, halt_.get_token(),
                [this] { return queue_.size() < kMostBatches && weight_ < kMostWeight; });
  if (halt_.stop_requested()) return Stopped();
  if (rows.rows.empty()) return {};
  weight_ += rows.weight();
  queue_.push_back(std::move(rows));
  changed_.notify_all();
  return {};
}

Result<std::optional<PackedRows>> Feed::Next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !queue_.empty() || outcome_; });
  if (outcome_) LEVADA_TRY(*outcome_);
  if (queue_.empty()) return std::nullopt;
  PackedRows rows = std::move(queue_.front());
  queue_.pop_front();
  weight_ -= rows.weight();
  changed_.notify_all();
  return rows;
}

}  // namespace levada::reconcile
