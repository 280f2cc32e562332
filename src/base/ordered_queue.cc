#include "base/ordered_queue.h"

#include <utility>

namespace levada {

bool OrderedQueue::Push(std::size_t weight, Job job, const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] {
    const std::scoped_lock lock(mutex_);
    released_.notify_all();
  });
  std::unique_lock lock(mutex_);
  released_.wait(lock, [&] {
    return stop.stop_requested() || weight == 0 || weight_ == 0 || weight_ + weight <= capacity_;
  });
  if (stop.stop_requested()) return false;
  Slot& slot = slots_.emplace_back(weight, std::move(job));
  try {
    pool_.Submit([this, &slot] { Work(slot); });
  } catch (...) {
    slots_.pop_back();  // Or Drain would wait for it without end.
    throw;
  }
  weight_ += weight;
  return true;
}

void OrderedQueue::Drain() {
  std::unique_lock lock(mutex_);
  released_.wait(lock, [this] { return slots_.empty(); });
}

void OrderedQueue::Work(Slot& slot) {
  Step step = std::exchange(slot.job, nullptr)();
  std::unique_lock lock(mutex_);
  slot.step = std::move(step);
  // A slot stays at the front while its step runs, so only one worker at a time gets past this.
  if (&slot != &slots_.front()) return;
  while (!slots_.empty() && slots_.front().step) {
    Slot& oldest = slots_.front();
    lock.unlock();
    std::exchange(oldest.step, nullptr)();
    lock.lock();
    weight_ -= oldest.weight;
    slots_.pop_front();
    released_.notify_all();
  }
}

}  // namespace levada
