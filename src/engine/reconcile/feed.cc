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
            Guarded([&] { return producer([this](Portion portion) { return Push(std::move(portion)); }); });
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

Result<void> Feed::Push(Portion portion) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, halt_.get_token(),
                [this] { return queue_.size() < kMostBatches && weight_ < kMostWeight; });
  if (halt_.stop_requested()) return Stopped();
  if (portion.packed.rows.empty() && portion.strays.rows.empty()) return {};
  weight_ += portion.packed.weight();
  queue_.push_back(std::move(portion));
  changed_.notify_all();
  return {};
}

Result<std::optional<Portion>> Feed::Next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !queue_.empty() || outcome_; });
  if (outcome_) LEVADA_TRY(*outcome_);
  if (queue_.empty()) return std::nullopt;
  Portion portion = std::move(queue_.front());
  queue_.pop_front();
  weight_ -= portion.packed.weight();
  changed_.notify_all();
  return portion;
}

}  // namespace levada::reconcile
