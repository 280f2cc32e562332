#include "engine/rounds.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "base/guarded.h"
#include "engine/forwarding_inspector.h"
#include "engine/progress/tally.h"

namespace levada {
namespace {

using Clock = std::chrono::steady_clock;
using Transforms = std::vector<std::unique_ptr<Transform>>;

/// For a batch that is already decoded, which the engine has no other way to weigh.
constexpr std::size_t kBatchWeight = 4 << 20;

const RoundTransform* AsRoundTransform(const std::unique_ptr<Transform>& transform) {
  return dynamic_cast<const RoundTransform*>(transform.get());
}

struct Bounds {
  std::uint64_t rows = 0;  ///< 0 for no limit.
  std::optional<std::chrono::milliseconds> interval;
};

/// One call of Source::Read. The source's thread adds to the round, and either it or a timer ends it.
class Gathering {
 public:
  Gathering(const Transforms& transforms, Bounds bounds, Progress* progress, const SourceRun& run)
      : transforms_(transforms),
        bounds_(bounds),
        progress_(progress),
        run_(run),
        rounds_(transforms.size()) {}

  Result<void> Read(Source& source) {
    const std::stop_callback forward(run_.stop, [this] { stop_.request_stop(); });
    SourceRun inner = run_;
    inner.stop = stop_.get_token();
    inner.emit = [this](Parcel parcel) -> Result<void> {
      const std::scoped_lock lock(mutex_);
      if (run_.stop.stop_requested() && !parcel.irreplaceable) return Stopped();
      return Try([&] { return Take(std::move(parcel)); });
    };
    std::jthread timer([this](const std::stop_token& ended) { EndRoundsOnTime(ended); });
    Result<void> read = source.Read(inner);
    timer.request_stop();
    timer.join();

    // What a stop or a fault cuts short is read again, unless it cannot be.
    const bool is_whole = read && !run_.stop.stop_requested();
    if (began_ && (is_whole || irreplaceable_)) std::ignore = Try([this] { return EndRound(); });
    return outcome_ ? read : outcome_;
  }

 private:
  /// After one failure nothing more is done.
  template <typename Work>
  Result<void> Try(const Work& work) {
    if (outcome_) outcome_ = Guarded(work);
    if (outcome_) return {};
    stop_.request_stop();
    return Stopped();
  }

  Result<void> Take(Parcel parcel) {
    ChangeBatch batch = parcel.decode ? LEVADA_TRY(parcel.decode()) : ChangeBatch{};
    const bool is_empty = batch.entries.empty() && batch.rejects.empty();
    if (is_empty && !began_)
      return run_.emit({.checkpoint = std::move(parcel.checkpoint), .irreplaceable = true});
    if (is_empty && !parcel.checkpoint) return {};

    if (!began_) began_ = Clock::now();
    irreplaceable_ = irreplaceable_ || parcel.irreplaceable;
    const std::uint64_t rows = progress::CountRows(batch);
    rows_ += rows;
    withheld_ += static_cast<std::int64_t>(rows + batch.rejects.size());
    LEVADA_TRY(Pass(std::move(batch), 0));
    const bool could_end = static_cast<bool>(checkpoint_);
    checkpoint_ = std::move(parcel.checkpoint);
    if (!checkpoint_) return {};
    if (!could_end) changed_.notify_one();
    return IsDue() ? EndRound() : Result<void>();
  }

  [[nodiscard]] bool IsDue() const {
    return (bounds_.rows != 0 && rows_ >= bounds_.rows) ||
           (bounds_.interval && Clock::now() >= *began_ + *bounds_.interval);
  }

  /// Takes `batch` through the transforms from the `first` on, and emits what is left of it.
  Result<void> Pass(ChangeBatch batch, std::size_t first) {
    std::vector<Reject> rejects = std::exchange(batch.rejects, {});
    for (std::size_t i = first; i < transforms_.size() && !batch.entries.empty(); ++i) {
      if (const RoundTransform* whole = AsRoundTransform(transforms_[i])) {
        if (!rounds_[i]) rounds_[i] = whole->Begin({run_.memory, run_.spill_directory});
        batch = LEVADA_TRY(rounds_[i]->Add(std::move(batch)));
      } else {
        batch = LEVADA_TRY(transforms_[i]->Apply(std::move(batch)));
      }
      rejects.append_range(std::exchange(batch.rejects, {}));
    }
    if (batch.entries.empty() && rejects.empty()) return {};
    batch.rejects = std::move(rejects);
    withheld_ -= static_cast<std::int64_t>(progress::CountRows(batch) + batch.rejects.size());
    Parcel parcel = ParcelOf(std::move(batch));
    parcel.irreplaceable = irreplaceable_;
    return run_.emit(std::move(parcel));
  }

  Result<void> EndRound() {
    for (std::size_t i = 0; i < rounds_.size(); ++i) {
      if (const std::unique_ptr<Round> round = std::move(rounds_[i])) {
        LEVADA_TRY(round->Finish([&](ChangeBatch batch) { return Pass(std::move(batch), i + 1); }));
      }
    }
    began_.reset();
    // The engine sees only what a round gives.
    if (progress_ != nullptr && withheld_ > 0) progress_->SummedUp(withheld_);
    withheld_ = 0;
    rows_ = 0;
    return run_.emit({.checkpoint = std::exchange(checkpoint_, nullptr),
                      .irreplaceable = std::exchange(irreplaceable_, false)});
  }

  /// The source may go quiet, and then no parcel would come to end the round.
  void EndRoundsOnTime(const std::stop_token& ended) {
    if (!bounds_.interval) return;
    std::unique_lock lock(mutex_);
    const auto can_end = [this] { return static_cast<bool>(checkpoint_) && outcome_.has_value(); };
    while (changed_.wait(lock, ended, can_end) && !ended.stop_requested()) {
      if (IsDue()) {
        std::ignore = Try([this] { return EndRound(); });
      } else {
        changed_.wait_until(lock, ended, *began_ + *bounds_.interval, [] { return false; });
      }
    }
  }

  const Transforms& transforms_;
  const Bounds bounds_;
  Progress* const progress_;  ///< Null if no one watches.
  const SourceRun& run_;
  std::stop_source stop_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Result<void> outcome_;
  std::vector<std::unique_ptr<Round>> rounds_;  ///< By transform. Null until it has been given a batch.
  std::optional<Clock::time_point> began_;      ///< Empty between rounds.
  std::uint64_t rows_ = 0;
  std::int64_t withheld_ = 0;  ///< The rows and rejects that the round took, less those that it gave.
  bool irreplaceable_ = false;
  std::move_only_function<Checkpoint()> checkpoint_;  ///< Set if the round could end here.
};

/// A round cannot take a truncation, so no reset may ask for one.
class RoundInspector final : public ForwardingInspector {
 public:
  using ForwardingInspector::ForwardingInspector;

  Result<Checkpoint> Move(const std::optional<Checkpoint>& saved, std::string_view position) override {
    return position == kSnapshotPosition ? CannotTruncate() : ForwardingInspector::Move(saved, position);
  }

  Result<Checkpoint> Recopy(const Checkpoint& /*saved*/, std::string_view /*table*/) override {
    return CannotTruncate();
  }

 private:
  static Result<Checkpoint> CannotTruncate() {
    return Fail(ErrorKind::kConfig,
                "a query over a whole round cannot take the truncation that begins a new copy")
        .Hint("without --table and --position, `levada reset` has the rows read again");
  }
};

class RoundSource final : public Source {
 public:
  RoundSource(std::unique_ptr<Source> source, Transforms transforms, Bounds bounds,
              std::shared_ptr<Progress> progress)
      : source_(std::move(source)),
        transforms_(std::move(transforms)),
        bounds_(bounds),
        progress_(std::move(progress)) {}

  Result<void> Read(const SourceRun& run) override {
    return Gathering(transforms_, bounds_, progress_.get(), run).Read(*source_);
  }

  void Acknowledge(const Checkpoint& checkpoint) override { source_->Acknowledge(checkpoint); }

  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override {
    std::unique_ptr<SourceInspector> inner = source_->Inspect();
    return inner ? std::make_unique<RoundInspector>(std::move(inner)) : nullptr;
  }

 private:
  const std::unique_ptr<Source> source_;
  const Transforms transforms_;
  const Bounds bounds_;
  const std::shared_ptr<Progress> progress_;
};

}  // namespace

Parcel ParcelOf(ChangeBatch batch) {
  return {.decode = [batch = std::move(batch)]() mutable -> Result<ChangeBatch> { return std::move(batch); },
          .weight = kBatchWeight};
}

Result<ChangeBatch> RoundTransform::Apply(ChangeBatch /*batch*/) const {
  return Fail(ErrorKind::kConfig, "a query that needs a whole round cannot run here");
}

void GatherRounds(Pipeline& pipeline, bool interval_is_chosen) {
  const auto last = std::ranges::find_last_if(pipeline.transforms, AsRoundTransform);
  if (last.empty()) return;
  Transforms moved(std::move_iterator(pipeline.transforms.begin()), std::move_iterator(last.begin() + 1));
  pipeline.transforms.erase(pipeline.transforms.begin(), last.begin() + 1);

  Bounds bounds{.rows = pipeline.commits.rows};
  if (!pipeline.once || interval_is_chosen) bounds.interval = pipeline.commits.interval;
  pipeline.source =
      std::make_unique<RoundSource>(std::move(pipeline.source), std::move(moved), bounds, pipeline.progress);
  pipeline.commits.rows = 1;  // Each round's result is committed at once, and by itself.
}

}  // namespace levada
