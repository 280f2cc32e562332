#include "engine/group/seat_sink.h"

#include <utility>

#include "engine/backoff.h"

namespace levada::group {

Result<std::optional<Checkpoint>> SeatSink::Recover() {
  Result<Checkpoint> start = Take();
  // A pipeline gives up at a fault of its first Recover, but the sink has been reached before.
  for (Backoff backoff; !has_recovered_ && !start && start.error().kind() == ErrorKind::kTransient;) {
    LEVADA_TRY(backoff.Wait(start.error(), options_.stop));
    start = Take();
  }
  has_recovered_ = true;
  return LEVADA_TRY(std::move(start));
}

Result<Checkpoint> SeatSink::Take() {
  sink_.reset();
  if (options_.stop.stop_requested()) return Stopped();
  Result<Seats::Taken> tried = seats_.Take(options_.lineage, options_.share, options_.stop);
  if (!tried && tried.error().kind() == ErrorKind::kTransient)
    std::ignore = seats_.DisconnectRivals(options_.lineage, options_.share);
  // A server that is starting or stopping may refuse a login that has worked before.
  if (!tried && tried.error().kind() == ErrorKind::kConfig && (has_recovered_ || options_.has_worked))
    return std::move(tried).error().As(ErrorKind::kTransient);
  Seats::Taken taken = LEVADA_TRY(std::move(tried));
  sink_ = std::move(taken.sink);
  record_ = std::move(taken.record);
  settled_steps_ = steps_;
  options_.on_commit(taken.start);
  return std::move(taken.start);
}

Result<Delivery> SeatSink::Prepare(ChangeBatch& batch) const {
  return Delivery([this, delivery = LEVADA_TRY(sink_->Prepare(batch))]() mutable {
    ++steps_;
    return delivery ? delivery() : Result<void>();
  });
}

std::future<Result<void>> SeatSink::Commit(Checkpoint upto) {
  for (const std::string& split : options_.share) {
    const auto reached = upto.splits.find(split);
    if (reached != upto.splits.end())
      record_.holdings.try_emplace(split, Holding{.epoch = 1}).first->second.position = reached->second;
  }
  record_.blobs = upto.blobs;
  Checkpoint stored = record_.ToCheckpoint();
  stored.dead_letters = upto.dead_letters;
  return std::async(std::launch::deferred,
                    [this, steps = ++steps_, upto = std::move(upto),
                     done = sink_->Commit(std::move(stored))]() mutable -> Result<void> {
                      LEVADA_TRY(done.get());
                      settled_steps_ = steps;
                      options_.on_commit(upto);
                      return {};
                    });
}

Result<void> SeatSink::Finish() {
  LEVADA_TRY(sink_->Finish());
  is_finished_ = true;
  return {};
}

Result<void> SeatSink::Release() {
  if (!sink_ || settled_steps_ != steps_) return {};
  record_.claims.clear();
  return sink_->Commit(record_.ToCheckpoint()).get();
}

}  // namespace levada::group
