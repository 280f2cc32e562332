#include "engine/attempt.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>

#include "base/guarded.h"
#include "base/log.h"
#include "base/ordered_queue.h"
#include "engine/committer.h"
#include "engine/dead_letter_text.h"
#include "engine/progress/run_progress.h"
#include "engine/schema_gate.h"

namespace levada {
namespace {

/// Enough to keep a core busy. More would only push batches out of the cache before they are written.
constexpr std::size_t kWindowPerCore = 8 << 20;

/// What a parcel costs even when it is empty, so that their number is bounded too.
constexpr std::size_t kLeastWeight = 4 << 10;

class Attempt {
 public:
  Attempt(const Pipeline& pipeline, ThreadPool& pool, DeadLetters& dead_letters, RunProgress& progress,
          const std::optional<Checkpoint>& start, std::optional<SchemaGate> gate)
      : pipeline_(pipeline),
        dead_letters_(dead_letters),
        progress_(progress),
        gate_(std::move(gate)),
        queue_(pool, std::min(kWindowPerCore * UsableCores(), pipeline.memory / 2)),
        committer_(pipeline, dead_letters, progress, start, {[this] { AskForTurn(); }, [this] { Halt(); }}) {}

  AttemptEnd Run(std::optional<Checkpoint> start, const std::stop_token& stop) {
    const std::stop_callback forward(stop, [this] { stop_source_.request_stop(); });
    const Result<void> read = Guarded([&] {
      return pipeline_.source->Read({.resume_from = std::move(start),
                                     .once = pipeline_.once,
                                     .sink = pipeline_.sink->traits(),
                                     .memory = pipeline_.memory / 4,
                                     .spill_directory = pipeline_.spill_directory,
                                     .stop = stop_source_.get_token(),
                                     .emit = [this](Parcel parcel) { return Emit(std::move(parcel)); },
                                     .progress = SourceProgress(progress_)});
    });
    queue_.Drain();
    Result<void> committed = committer_.Join();
    queue_.Drain();  // The committer may have asked for one more turn.
    if (committed && delivered_) committed = Guarded([this] { return committer_.CommitRest(); });

    AttemptEnd end{
        .emitted = emitted_, .committed = committer_.has_committed(), .rows = rows_, .rejected = rejected_};
    if (!committed || !delivered_) {
      end.outcome = committed ? delivered_ : committed;
      end.sink_failed = true;
    } else {
      end.outcome = prepared_ ? read : prepared_;
      end.position = committer_.Position();
      end.past_position = committer_.past_position();
    }
    return end;
  }

 private:
  /// What a parcel gathers on its way.
  struct Account {
    progress::Tally tally;
    std::string letters;  ///< Its rejects, as dead letters.
  };

  struct Prepared {
    Delivery delivery;  ///< Empty if the batch is.
    Account account;
  };

  /// A parcel's place in the line for the gate.
  struct Ticket {
    std::future<void> previous;  ///< Ready once the parcel before has passed. Not valid for the first.
    std::promise<void> passed;
  };

  Result<void> Emit(Parcel parcel) {
    const std::size_t weight = std::max(parcel.weight, kLeastWeight);
    const std::stop_token refusal = (parcel.irreplaceable ? halt_source_ : stop_source_).get_token();
    auto job = [this, parcel = std::move(parcel), ticket = NextTicket(),
                account = Account{progress_.Emitted(weight)}]() mutable -> OrderedQueue::Step {
      log::TagThread(pipeline_.label);
      Result<ChangeBatch> batch = Guarded([&] { return Decode(parcel, account); });
      if (ticket) {
        batch = PassGate(std::move(batch), parcel, *std::move(ticket));
        if (batch) account.tally.CountChanged(*batch);
      }
      return [this, prepared = Guarded([&] { return Prepare(std::move(batch), std::move(account)); }),
              checkpoint = std::move(parcel.checkpoint), is_urgent = parcel.is_urgent]() mutable {
        TakeTurn([&] { return Deliver(std::move(prepared), std::move(checkpoint), is_urgent); });
      };
    };
    if (!queue_.Push(weight, std::move(job), refusal)) return Stopped();
    emitted_ = true;
    return {};
  }

  std::optional<Ticket> NextTicket() {
    if (!gate_) return std::nullopt;
    Ticket ticket;
    ticket.previous = std::exchange(last_passed_, ticket.passed.get_future());
    return ticket;
  }

  void TakeRejects(ChangeBatch& batch, Account& account) const {
    for (const Reject& reject : batch.rejects) {
      account.letters += EncodeDeadLetter(reject, pipeline_.dead_letters.with_bytes);
    }
    account.tally.CountRejects(batch, pipeline_.dead_letters.with_bytes);
    batch.rejects.clear();
  }

  /// Runs on the pool, beside other parcels.
  Result<ChangeBatch> Decode(Parcel& parcel, Account& account) const {
    if (halt_source_.stop_requested() || !parcel.decode) return ChangeBatch{};
    ChangeBatch batch = LEVADA_TRY(parcel.decode());
    account.tally.CountRead(batch);
    TakeRejects(batch, account);
    for (const auto& transform : pipeline_.transforms) {
      batch = LEVADA_TRY(transform->Apply(std::move(batch)));
      account.tally.CountChanged(batch);
      TakeRejects(batch, account);
    }
    return batch;
  }

  /// Runs on the pool, one parcel at a time. The pool starts jobs in order, so the one that this waits for is
  /// already running. What the gate then remembers joins the parcel's checkpoint.
  Result<ChangeBatch> PassGate(Result<ChangeBatch> batch, Parcel& parcel, Ticket ticket) {
    if (ticket.previous.valid()) ticket.previous.wait();
    Result<ChangeBatch> passed = Guarded([&]() -> Result<ChangeBatch> {
      ChangeBatch admitted = LEVADA_TRY(gate_->Pass(LEVADA_TRY(std::move(batch))));
      if (!parcel.checkpoint) return admitted;
      parcel.checkpoint = [of_source = std::move(parcel.checkpoint), memory = gate_->Memory()]() mutable {
        Checkpoint checkpoint = of_source();
        checkpoint.blobs[std::string(ShapeMemory::kBlobName)] = memory->blob();
        return checkpoint;
      };
      return admitted;
    });
    ticket.passed.set_value();
    return passed;
  }

  /// Runs on the pool, beside other parcels.
  Result<Prepared> Prepare(Result<ChangeBatch> decoded, Account account) const {
    ChangeBatch batch = LEVADA_TRY(std::move(decoded));
    if (batch.entries.empty()) return Prepared{.account = std::move(account)};

    Result<Delivery> delivery = pipeline_.sink->Prepare(batch);
    if (!delivery && delivery.error().kind() == ErrorKind::kTransient) {
      // The sink must recover from this, as from a delivery that failed.
      return Prepared{[error = std::move(delivery).error()]() -> Result<void> { return error; }};
    }
    account.tally.rows -= batch.rejects.size();
    TakeRejects(batch, account);
    return Prepared{LEVADA_TRY(std::move(delivery)), std::move(account)};
  }

  /// Runs in the sink's turn, and returns the sink's errors.
  Result<void> Deliver(Result<Prepared> prepared, std::move_only_function<Checkpoint()> checkpoint,
                       bool is_urgent) {
    if (prepared && !prepared->account.letters.empty()) {
      // This is no fault of the sink's, so what came before is still committed.
      if (Result<void> kept = dead_letters_.Add(prepared->account.letters); !kept) prepared = kept.error();
    }
    if (!prepared) {
      prepared_ = std::move(prepared).error();
      Halt();
      return {};
    }
    progress::Tally& tally = prepared->account.tally;
    progress_.Delivering(tally);
    const auto began = std::chrono::steady_clock::now();
    if (prepared->delivery) LEVADA_TRY(prepared->delivery());
    if (prepared->delivery || tally.rejected > 0)
      committer_.Delivered(tally.rows, std::chrono::steady_clock::now() - began);
    rows_ += tally.rows;
    rejected_ += tally.rejected;
    progress_.Delivered(std::move(tally));
    if (checkpoint) committer_.Reached(std::move(checkpoint), is_urgent);
    return committer_.CommitIfDue();
  }

  template <typename Use>
  void TakeTurn(Use use_sink) {
    if (halt_source_.stop_requested()) return;
    delivered_ = Guarded(use_sink);
    if (!delivered_) Halt();
  }

  /// A job of no weight gives the committer its turn.
  void AskForTurn() {
    const auto step = [this] { TakeTurn([this] { return committer_.CommitIfDue(); }); };
    std::ignore = queue_.Push(0, [step] { return step; }, stop_source_.get_token());
  }

  /// Drops every parcel that is not yet delivered, and stops the source.
  void Halt() {
    halt_source_.request_stop();
    stop_source_.request_stop();
  }

  const Pipeline& pipeline_;
  DeadLetters& dead_letters_;
  RunProgress& progress_;
  std::optional<SchemaGate> gate_;  ///< Absent if the policy follows every change.
  std::future<void> last_passed_;   ///< Of the last ticket. Used only by the source.
  std::stop_source stop_source_;
  std::stop_source halt_source_;  ///< Only a failure requests this one.
  std::atomic<bool> emitted_ = false;

  // Used only in the sink's turn.
  Result<void> prepared_;
  Result<void> delivered_;
  std::uint64_t rows_ = 0;
  std::uint64_t rejected_ = 0;

  OrderedQueue queue_;
  Committer committer_;
};

}  // namespace

AttemptEnd RunAttempt(const Pipeline& pipeline, ThreadPool& pool, DeadLetters& dead_letters,
                      RunProgress& progress, std::optional<Checkpoint> start, const std::stop_token& stop) {
  std::optional<SchemaGate> gate;
  if (!pipeline.schema_changes.follows_all()) {
    Result<SchemaGate> opened = SchemaGate::Open(pipeline.schema_changes, start);
    if (!opened) return {.outcome = std::move(opened).error(), .position = std::move(start)};
    gate = *std::move(opened);
  }
  Attempt attempt(pipeline, pool, dead_letters, progress, start, std::move(gate));
  return attempt.Run(std::move(start), stop);
}

}  // namespace levada
