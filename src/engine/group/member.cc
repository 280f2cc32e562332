#include "engine/group/member.h"

#include <atomic>
#include <chrono>
#include <future>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "base/log.h"
#include "base/pause.h"
#include "engine/backoff.h"
#include "engine/group/seat_sink.h"
#include "engine/outcome.h"
#include "engine/progress.h"
#include "engine/saved_position.h"

namespace levada::group {
namespace {

using Clock = std::chrono::steady_clock;

/// How long the group waits for a run's last commit. The run may itself be waiting for a lock of a member
/// that is paused, and only the next assignment fences that one.
constexpr std::chrono::seconds kLastCommit{10};

/// Beyond its session timeout, for the group to notice that a member has died.
constexpr std::chrono::seconds kNoticing{3};
constexpr std::chrono::milliseconds kAskAgain{250};

class Member {
 public:
  Member(const Pipeline& whole, const Seating& seating, const PipelineMaker& make, PipelineRunner& runner)
      : whole_(whole),
        group_(*whole.source->group()),
        seats_(seating, whole.dead_letters),
        make_(make),
        runner_(runner) {}

  RunReport Run(const std::stop_token& stop) {
    const std::stop_callback forward(stop, [this] { ended_.request_stop(); });
    Note({OutcomeOf([this] { return Serve(); })});
    for (Term& term : terms_) term.thread.request_stop();
    terms_.clear();
    membership_.reset();
    if (whole_.progress) whole_.progress->Close(report_.outcome);
    return std::move(report_);
  }

 private:
  /// The run of one share.
  struct Term {
    std::future<void> over;
    std::jthread thread;
  };

  Result<void> Serve() {
    Result<void> joined = Join();
    for (Backoff backoff; !joined && has_worked_ && joined.error().kind() == ErrorKind::kTransient;) {
      LEVADA_TRY(backoff.Wait(joined.error(), ended_.get_token()));
      joined = Join();
    }
    LEVADA_TRY(std::move(joined));
    if (whole_.progress) whole_.progress->Open();
    return membership_->Serve({.assigned = [this](GroupShare share) { Begin(std::move(share)); },
                               .revoked = [this](bool is_lost) { End(is_lost); }},
                              ended_.get_token());
  }

  Result<void> Join() {
    std::optional<std::string> lineage = LEVADA_TRY(AwaitStrangers());
    has_worked_ = true;
    lineage_ = lineage ? *std::move(lineage)
                       : LEVADA_TRY(seats_.Open(
                             [this](std::optional<Checkpoint> saved) { return Outset(std::move(saved)); }));
    membership_ = LEVADA_TRY(group_.Join(lineage_));
    return {};
  }

  /// Returns the group's lineage, if it is open, once it has no members of any other.
  Result<std::optional<std::string>> AwaitStrangers() {
    const Clock::time_point deadline = Clock::now() + group_.session_timeout() + kNoticing;
    for (bool has_told = false;;) {
      std::optional<std::string> lineage = LEVADA_TRY(seats_.FindOpen());
      has_worked_ = has_worked_ || lineage.has_value();
      Result<void> checked = group_.CheckMembers(lineage);
      if (checked) return lineage;
      if (checked.error().kind() != ErrorKind::kFailed || Clock::now() > deadline)
        return std::move(checked).error();
      if (!std::exchange(has_told, true)) log::Info("{}; waiting for it to leave", checked.error().message());
      LEVADA_TRY(Pause(kAskAgain, ended_.get_token()));
    }
  }

  Result<Checkpoint> Outset(std::optional<Checkpoint> recovered) {
    const std::optional<Checkpoint> saved =
        LEVADA_TRY(PositionFor(whole_.source_scheme, std::move(recovered)));
    Checkpoint outset = LEVADA_TRY(group_.Outset(saved));
    if (saved) outset.blobs = saved->blobs;
    return outset;
  }

  void Begin(GroupShare share) {
    std::erase_if(terms_, [](const Term& term) {
      return term.over.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    if (share.empty()) {
      log::Info("standing by, since the group has nothing for this member to read");
      if (whole_.once) ended_.request_stop();
      return;
    }
    std::packaged_task<void(std::stop_token)> run(
        [this, share = std::move(share)](const std::stop_token& stop) {
          log::TagThread(whole_.label);
          Note({OutcomeOf([&] { return RunShare(share, stop); })});
        });
    std::future<void> over = run.get_future();
    terms_.emplace_back(std::move(over), std::jthread(std::move(run)));
  }

  void End(bool is_lost) {
    if (is_lost)
      log::Warn("the group has given this member's share to others, as it was silent for too long");
    if (terms_.empty() || !terms_.back().thread.request_stop() || is_lost) return;
    if (terms_.back().over.wait_for(kLastCommit) != std::future_status::ready)
      log::Warn("the group goes on without this member's last commit, which is slow");
  }

  Result<void> RunShare(const GroupShare& share, const std::stop_token& stop) {
    const auto show = [this](const Checkpoint& committed) {
      has_had_seat_ = true;
      membership_->Show(committed);
    };
    auto made = std::make_unique<SeatSink>(seats_, *whole_.sink,
                                           SeatSink::Options{lineage_, share, stop, show, has_had_seat_});
    SeatSink& sink = *made;
    Pipeline pipeline = LEVADA_TRY(make_(std::move(made)));
    pipeline.dead_letters = seats_.LettersOf(Seats::SeatFor(share));
    pipeline.source->group()->Confine(share);

    RunReport report = runner_.Run(pipeline, stop);
    // The next owner finishes what is left of a failure, such as its dead letters.
    if (const Result<void> released = report.outcome ? sink.Release() : Result<void>(); !released)
      log::Debug("leaving the seat: {}", released.error().message());
    Note(std::move(report));
    if (sink.is_finished()) ended_.request_stop();
    return {};
  }

  /// Adds to the report. The first failure ends the member.
  void Note(RunReport part) {
    const std::scoped_lock lock(mutex_);
    report_.rows += part.rows;
    report_.rejected += part.rejected;
    if (part.outcome || !report_.outcome) return;
    report_.outcome = std::move(part.outcome);
    ended_.request_stop();
  }

  const Pipeline& whole_;
  SourceGroup& group_;
  const Seats seats_;
  const PipelineMaker& make_;
  PipelineRunner& runner_;

  std::stop_source ended_;
  /// Until then, a fault is more likely a mistyped address than an outage. But no one would restart a
  /// pipeline that shares its process.
  bool has_worked_ = !whole_.label.empty() && !whole_.once;
  std::atomic<bool> has_had_seat_ = false;
  std::string lineage_;
  std::unique_ptr<Membership> membership_;

  std::mutex mutex_;
  RunReport report_;

  std::list<Term> terms_;  ///< All but the last have been asked to stop.
};

}  // namespace

RunReport RunMember(const Pipeline& whole, const Seating& seating, const PipelineMaker& make,
                    PipelineRunner& runner, const std::stop_token& stop) {
  log::TagThread(whole.label);
  return Member(whole, seating, make, runner).Run(stop);
}

}  // namespace levada::group
