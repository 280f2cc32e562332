#include "connectors/sql/sink/courier.h"

#include <utility>

#include "base/guarded.h"

namespace levada::sql {
namespace {

thread_local bool is_courier = false;

}  // namespace

void Courier::Push(std::size_t bytes, OrderedQueue::Step step) {
  std::ignore = queue_.Push(bytes, [step = std::move(step)]() mutable { return std::move(step); }, {});
}

Result<void> Courier::Post(std::size_t bytes, Errand errand) {
  Push(bytes, [this, errand = std::move(errand)]() mutable {
    if (!outcome_) return;
    is_courier = true;
    outcome_ = Guarded(errand);
    has_failed_ = !outcome_;
  });
  return has_failed_ ? outcome_ : Result<void>();
}

Result<void> Courier::Settle() {
  if (!is_courier) queue_.Drain();
  return outcome_;
}

std::future<Result<void>> Courier::Outcome() {
  std::promise<Result<void>> promise;
  std::future<Result<void>> outcome = promise.get_future();
  Push(0, [this, promise = std::move(promise)]() mutable { promise.set_value(outcome_); });
  return outcome;
}

}  // namespace levada::sql
