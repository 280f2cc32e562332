#include "engine/reconcile/diff_source.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "base/pause.h"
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
             bool gains_columns)
      : source_(std::move(source)),
        scheme_(std::move(scheme)),
        transforms_(std::move(transforms)),
        snapshots_(std::move(snapshots)),
        sides_{*source_->tables(), transforms_, kept != nullptr ? *kept : snapshots_,
               kept != nullptr ? nullptr : &snapshots_, gains_columns || kept == nullptr} {}

  Result<void> Read(const SourceRun& run) override {
    Checkpoint position = run.resume_from.value_or(Checkpoint{});
    position.source = scheme_;
    snapshots_.StandAt(position);
    while (true) {
      const Clock::time_point start = Clock::now();
      std::optional<DiffRound> round(std::in_place, sides_, run, position);
      LEVADA_TRY(round->Find());
      const Clock::duration took = Clock::now() - start;
      if (!round->is_idle()) {
        Checkpoint reached = LEVADA_TRY(Emit(*round));
        // The next round takes the sink to hold all of this one.
        if (!run.once) LEVADA_TRY(AwaitCommit(run.stop));
        position = std::move(reached);
      }
      round.reset();
      if (run.once) return {};
      LEVADA_TRY(Pause(PauseAfter(took, sides_.source.rules()), run.stop));
    }
  }

  void Acknowledge(const Checkpoint& checkpoint) override {
    const std::scoped_lock lock(mutex_);
    snapshots_.StandAt(checkpoint);
    is_uncommitted_ = false;
    committed_.notify_all();
  }

 private:
  Result<Checkpoint> Emit(DiffRound& round) {
    {
      const std::scoped_lock lock(mutex_);
      is_uncommitted_ = true;
    }
    return round.Emit();
  }

  Result<void> AwaitCommit(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    return committed_.wait(lock, stop, [this] { return !is_uncommitted_; }) ? Result<void>() : Stopped();
  }

  const std::unique_ptr<Source> source_;
  const std::string scheme_;
  const std::vector<std::unique_ptr<Transform>> transforms_;
  Snapshots snapshots_;  ///< Read leaves it alone from a round's checkpoint until that is acknowledged.
  const Sides sides_;

  std::mutex mutex_;
  std::condition_variable_any committed_;
  bool is_uncommitted_ = false;
};

}  // namespace

void ReconcileTables(Pipeline& pipeline, const std::string& state_directory, bool keeps_position) {
  if (!pipeline.source || pipeline.source->tables() == nullptr) return;
  // A transform that sums up a round is given the round's changes. The sink then holds no copy of any table.
  const auto rest = std::ranges::find_if(pipeline.transforms, [](const auto& transform) {
    return dynamic_cast<const RoundTransform*>(transform.get()) != nullptr;
  });
  KeptTables* kept = rest == pipeline.transforms.end() ? pipeline.sink->kept_tables() : nullptr;
  std::vector<std::unique_ptr<Transform>> first(std::move_iterator(pipeline.transforms.begin()),
                                                std::move_iterator(rest));
  pipeline.transforms.erase(pipeline.transforms.begin(), rest);
  pipeline.source =
      std::make_unique<DiffSource>(std::move(pipeline.source), pipeline.source_scheme, std::move(first), kept,
                                   Snapshots(state_directory + "/snapshots", keeps_position),
                                   !pipeline.schema_changes.Withholds(ChangeKind::kAddColumn));
}

}  // namespace levada::reconcile
