#include "engine/pipeline.h"

#include <optional>
#include <utility>

#include "base/log.h"
#include "engine/attempt.h"
#include "engine/backoff.h"
#include "engine/identity.h"
#include "engine/outcome.h"
#include "engine/progress/run_progress.h"
#include "engine/saved_position.h"

namespace levada {
namespace {

/// Makes attempts, one after another, for as long as they end in passing faults.
class Retrier {
 public:
  Retrier(const Pipeline& pipeline, ThreadPool& pool, RunProgress& progress, std::stop_token stop)
      : pipeline_(pipeline), pool_(pool), progress_(progress), stop_(std::move(stop)) {}

  Result<void> Run() {
    // Only the sink knows whether the pipeline has worked before. One that is alone ends, for its service
    // manager to start again, but nothing would restart one that leaves others running.
    const bool waits_for_sink = !pipeline_.label.empty() && !pipeline_.once;
    std::optional<Checkpoint> position = LEVADA_TRY(waits_for_sink ? RecoverAtLast() : Recover());
    if (position && pipeline_.signature) LEVADA_TRY(CheckSignature(*pipeline_.signature, *position));
    LEVADA_TRY(RewindDeadLetters(position));
    // Until something has worked, a fault is more likely a mistyped address than an outage.
    bool has_worked = position.has_value();
    while (true) {
      AttemptEnd end = RunAttempt(pipeline_, pool_, dead_letters_, progress_, std::move(position), stop_);
      rows_ += end.rows;
      rejected_ += end.rejected;
      has_worked = has_worked || end.emitted;
      if (end.outcome && pipeline_.once && !stop_.stop_requested()) return pipeline_.sink->Finish();
      if (!has_worked || !FailedWith(end.outcome, ErrorKind::kTransient)) return end.outcome;
      if (end.committed) backoff_.Reset();
      LEVADA_TRY(BackOff(end.outcome.error(), end.sink_failed));
      position = LEVADA_TRY(ResumePoint(std::move(end)));
    }
  }

  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] std::uint64_t rejected() const { return rejected_; }

 private:
  Result<void> BackOff(const Error& fault, bool sink_failed) {
    if (!stop_.stop_requested()) progress_.Retrying(fault, sink_failed);
    return backoff_.Wait(fault, stop_);
  }

  Result<std::optional<Checkpoint>> Recover() {
    std::optional<Checkpoint> saved = LEVADA_TRY(pipeline_.sink->Recover());
    progress_.Recovered(saved);
    return PositionFor(pipeline_.source_scheme, std::move(saved));
  }

  Result<std::optional<Checkpoint>> RecoverAtLast() {
    Result<std::optional<Checkpoint>> saved = Recover();
    while (FailedWith(saved, ErrorKind::kTransient)) {
      LEVADA_TRY(BackOff(saved.error(), true));
      saved = Recover();
    }
    return saved;
  }

  Result<std::optional<Checkpoint>> ResumePoint(AttemptEnd end) {
    // What the sink was given beyond the position will come again, so it must first have the chance to undo
    // it.
    if (!end.sink_failed && !end.past_position) return std::move(end.position);
    Result<std::optional<Checkpoint>> saved = RecoverAtLast();
    // A sink that keeps no position has undone nothing.
    if (saved && !*saved && end.position) return std::move(end.position);
    if (saved) LEVADA_TRY(RewindDeadLetters(*saved));
    return saved;
  }

  Result<void> RewindDeadLetters(const std::optional<Checkpoint>& saved) {
    return dead_letters_.Recover(saved ? saved->dead_letters : "");
  }

  const Pipeline& pipeline_;
  ThreadPool& pool_;
  RunProgress& progress_;
  const std::stop_token stop_;
  Backoff backoff_;
  DeadLetters dead_letters_{pipeline_.dead_letters};
  std::uint64_t rows_ = 0;
  std::uint64_t rejected_ = 0;
};

}  // namespace

RunReport PipelineRunner::Run(const Pipeline& pipeline, const std::stop_token& stop) {
  log::TagThread(pipeline.label);
  const std::shared_ptr<Progress> whole =
      pipeline.progress ? pipeline.progress : std::make_shared<Progress>();
  RunProgress& progress = whole->Begin(pipeline.label);
  Retrier retrier(pipeline, pool_, progress, stop);
  const std::size_t others = running_++;
  Result<void> outcome = OutcomeOf([&] {
    pool_.GrowTo(cores_ + others);
    return retrier.Run();
  });
  --running_;
  whole->End(progress, outcome);
  return {std::move(outcome), retrier.rows(), retrier.rejected()};
}

}  // namespace levada
