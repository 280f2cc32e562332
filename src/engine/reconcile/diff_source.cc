#include "engine/reconcile/diff_source.h"

#include <algorithm>

#include "base/log.h"
#include "base/pause.h"
#include "engine/reconcile/backlog.h"
#include "engine/reconcile/diff_inspector.h"
#include "engine/reconcile/diff_round.h"
#include "engine/rounds.h"

namespace levada::reconcile {
namespace {

using Clock = std::chrono::steady_clock;

class DiffSource final : public Source {
 public:
  /// `kept` is null if rounds are compared with snapshots.
  DiffSource(std::unique_ptr<Source> source, std::string scheme,
             std::vector<std::unique_ptr<Transform>> transforms, KeptTables* kept, Snapshots snapshots,
             bool gains_columns, bool may_split)
      : source_(std::move(source)),
        scheme_(std::move(scheme)),
        transforms_(std::move(transforms)),
        snapshots_(std::move(snapshots)),
        sides_{*source_->tables(),
               transforms_,
               kept != nullptr ? *kept : snapshots_,
               kept != nullptr ? nullptr : &snapshots_,
               gains_columns || kept == nullptr,
               may_split} {}

  Result<void> Read(const SourceRun& run) override {
    Checkpoint position = run.resume_from.value_or(Checkpoint{});
    position.source = scheme_;
    snapshots_.StandAt(position);
    if (position.splits.contains(kBacklogSplit)) LEVADA_TRY(FinishRound(position, run));
    while (true) {
      const Clock::time_point start = Clock::now();
      std::optional<DiffRound> round(std::in_place, sides_, run, position);
      LEVADA_TRY(round->Find());
      const Clock::duration took = Clock::now() - start;
      if (!round->is_idle()) {
        Checkpoint reached = LEVADA_TRY(round->Emit(receipt_));
        // The next round takes the sink to hold all of this one.
        if (!run.once) LEVADA_TRY(receipt_.Await(reached, run.stop));
        position = std::move(reached);
      }
      round.reset();
      run.progress.Behind({});
      if (run.once) return {};
      LEVADA_TRY(Pause(PauseAfter(took, sides_.source.rules()), run.stop));
    }
  }

  void Acknowledge(const Checkpoint& checkpoint) override {
    snapshots_.StandAt(checkpoint);
    receipt_.Take(checkpoint);
  }

  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override {
    return MakeDiffInspector(source_->Inspect(), sides_.snapshots != nullptr);
  }

 private:
  /// Of one that an earlier run left half sent. Moves `position` to its end.
  Result<void> FinishRound(Checkpoint& position, const SourceRun& run) {
    Result<Backlog> backlog = Backlog::Open(snapshots_, position);
    if (!backlog && backlog.error().kind() == ErrorKind::kBadData) {
      log::Warn("the rest of the last round is lost: {}", backlog.error().message());
      position.splits.erase(kBacklogSplit);
      return snapshots_.Lose();
    }
    position = LEVADA_TRY(LEVADA_TRY(std::move(backlog)).Emit(run));
    return receipt_.Await(position, run.stop);
  }

  const std::unique_ptr<Source> source_;
  const std::string scheme_;
  const std::vector<std::unique_ptr<Transform>> transforms_;
  /// Read leaves it alone from a round's first checkpoint until its last is acknowledged.
  Snapshots snapshots_;
  const Sides sides_;
  Receipt receipt_;
};

}  // namespace

void ReconcileTables(Pipeline& pipeline, const std::string& state_directory, bool keeps_position) {
  if (!pipeline.source || pipeline.source->tables() == nullptr) return;
  // A transform that sums up a round is given the round's changes. The sink then holds no copy of any table.
  const auto rest = std::ranges::find_if(pipeline.transforms, [](const auto& transform) {
    return dynamic_cast<const RoundTransform*>(transform.get()) != nullptr;
  });
  const bool is_summed = rest != pipeline.transforms.end();
  KeptTables* kept = is_summed ? nullptr : pipeline.sink->kept_tables();
  const bool may_split = kept == nullptr && keeps_position && !is_summed;
  std::vector<std::unique_ptr<Transform>> first(std::move_iterator(pipeline.transforms.begin()),
                                                std::move_iterator(rest));
  pipeline.transforms.erase(pipeline.transforms.begin(), rest);
  pipeline.source =
      std::make_unique<DiffSource>(std::move(pipeline.source), pipeline.source_scheme, std::move(first), kept,
                                   Snapshots(state_directory + "/snapshots", keeps_position),
                                   !pipeline.schema_changes.Withholds(ChangeKind::kAddColumn), may_split);
}

}  // namespace levada::reconcile
