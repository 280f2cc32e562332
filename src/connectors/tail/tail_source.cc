#include "connectors/tail/tail_source.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/log.h"
#include "base/poll.h"
#include "connectors/tail/agenda.h"
#include "connectors/tail/disposal.h"
#include "connectors/tail/inspector.h"
#include "connectors/tail/scan.h"

namespace levada::tail {
namespace {

using namespace std::chrono_literals;
using Health = LogFile::Health;

/// A finished file that is this young may still be on its way into the directory.
constexpr Clock::duration kFinishedSettles = 1s;

/// A writer may go on with a rotated or deleted file for a moment.
constexpr Clock::duration kRotatedSettles = 5s;

/// After lines have left, the next ones gather for so long, so that a busy writer's do not travel one by one.
constexpr auto kGather = 2ms;

/// Between scans lies at least so many times what the last one took.
constexpr int kScanRestFactor = 5;

constexpr auto kUnsettledRescan = 20ms;
constexpr int kMostScansInOnce = 100;

/// To add up the backlog takes a look at every log.
constexpr auto kBacklogInterval = 100ms;

class Tailer {
 public:
  Tailer(const Setup& setup, const SourceRun& run, const Ledger::Saved& saved, Disposal& disposal)
      : setup_(setup),
        run_(run),
        disposal_(disposal),
        roster_(saved),
        agenda_(roster_, run.once || setup.settings.finished) {
    if (!run.once) watcher_.emplace();
    roster_.ForgetUnselected(setup.selection);
  }

  /// Finds the files, and returns the checkpoint from before any is read.
  Checkpoint Start(const FlumePositions* imported) {
    Rescan(imported);
    const auto files =
        std::ranges::count_if(roster_.logs(), [](const auto& log) { return !log.second.lost(); });
    if (files == 0) log::Warn("no file matches {} yet", setup_.settings.paths.front());
    log::Info("reading lines from {} {}", files, files == 1 ? "file" : "files");
    run_.progress.Connected();
    return roster_.ledger().Snapshot()();
  }

  Result<void> Run() {
    const Doorbell stopped = LEVADA_TRY(Doorbell::Make());
    const std::stop_callback ring(run_.stop, [&] { stopped.Ring(); });
    LEVADA_TRY(Emit(std::nullopt));
    bool has_read = false;
    while (!run_.stop.stop_requested()) {
      if (watcher_)
        watcher_->Drain([this](Watcher::Event event, const std::string& path) { Hear(event, path); });
      if (next_scan_ && Clock::now() >= *next_scan_) {
        Rescan(nullptr);
        LEVADA_TRY(Emit(std::nullopt));
      }
      LogFile* log = agenda_.Next();
      TellBacklog(log != nullptr);
      if (log != nullptr) {
        LEVADA_TRY(TakeTurn(*log));
        has_read = true;
      } else if (!next_scan_ && !agenda_.next_alarm()) {
        return Outcome();
      } else if (std::exchange(has_read, false)) {
        WaitToRead(stopped.descriptor(), -1, kGather);
      } else {
        const Clock::time_point never = Clock::time_point::max();
        const Clock::time_point until =
            std::min(next_scan_.value_or(never), agenda_.next_alarm().value_or(never));
        WaitToRead(stopped.descriptor(), watcher_ ? watcher_->descriptor() : -1,
                   std::max(std::chrono::ceil<std::chrono::microseconds>(until - Clock::now()), 0us));
      }
    }
    return {};
  }

 private:
  void Hear(Watcher::Event event, const std::string& path) {
    const LogFile* log = roster_.At(path);
    if (event == Watcher::Event::kWritten) {
      if (log != nullptr) {
        agenda_.Wake(log->number());
      } else if (setup_.selection.RoleOf(path) == Selection::Role::kNamed) {
        WantScan(0ms);
      }
    } else if (event == Watcher::Event::kReshaped || log != nullptr ||
               setup_.selection.RoleOf(path) != Selection::Role::kNone) {
      WantScan(0ms);
    }
  }

  /// A last line that is unfinished is no backlog.
  void TellBacklog(bool has_work) {
    if (!has_work) {
      run_.progress.Behind({0, Backlog::Unit::kBytes});
    } else if (const Clock::time_point now = Clock::now(); now >= backlog_due_) {
      run_.progress.Behind(roster_.backlog());
      backlog_due_ = now + kBacklogInterval;
    }
  }

  void WantScan(Clock::duration delay) {
    if (run_.once && scans_ >= kMostScansInOnce) return;
    const Clock::time_point when = std::max(Clock::now() + delay, rested_at_);
    next_scan_ = std::min(next_scan_.value_or(when), when);
  }

  void Rescan(const FlumePositions* imported) {
    const Clock::time_point start = Clock::now();
    const ScanResult result = Scan(roster_, {setup_.settings, setup_.selection, *setup_.format,
                                             watcher_ ? &*watcher_ : nullptr, imported});
    agenda_.Rescanned(result.woken);
    ++scans_;
    const Clock::time_point end = Clock::now();
    rested_at_ = end + std::min<Clock::duration>((end - start) * kScanRestFactor, setup_.settings.rescan);
    next_scan_.reset();
    if (result.unsettled) WantScan(kUnsettledRescan);
    if (!run_.once) WantScan(setup_.settings.rescan);
  }

  Result<void> TakeTurn(LogFile& log) {
    const bool disposes = setup_.settings.after != Settings::After::kKeep;
    LogFile::Rules rules{.awaits_finish = disposes, .once = run_.once};
    if (setup_.settings.finished) {
      rules.finished_after = kFinishedSettles;
    } else if (log.lost() || roster_.IsSuperseded(log)) {
      rules.finished_after = kRotatedSettles;
    }

    LogFile::Turn turn;
    if (Result<LogFile::Turn> taken = log.Read(setup_.format, rules)) {
      turn = *std::move(taken);
    } else {
      roster_.Complain(taken.error());
      log.Close();
    }
    agenda_.Done(log, turn);
    roster_.NoteOpen(log);
    if (turn.health == Health::kReplaced) {
      log.Lose(true);
      roster_.Invalidate();
    }
    if (turn.health != Health::kIntact) WantScan(0ms);
    if (turn.finished && disposes) {
      // Even if an earlier run finished it, there must be a commit to wait for.
      roster_.ledger().Set(log.number(), log.position());
      disposal_.Await(roster_.ledger().edition(), log.position());
    }
    return Emit(std::move(turn.piece));
  }

  Result<void> Emit(std::optional<lines::Piece> piece) {
    const std::uint64_t edition = roster_.ledger().edition();
    if (std::exchange(emitted_edition_, edition) == edition && !piece) return {};
    Parcel parcel{.checkpoint = roster_.ledger().Snapshot()};
    if (piece) {
      parcel.weight = piece->Weight();
      // The bytes are freed as soon as they are decoded.
      parcel.decode = [held = *std::move(piece)]() mutable -> Result<ChangeBatch> {
        return lines::Piece(std::move(held)).Decode();
      };
    }
    return run_.emit(std::move(parcel));
  }

  Result<void> Outcome() {
    // A scan would say so only once it forgets them.
    for (const auto& [number, log] : roster_.logs()) {
      if (log.lost()) WarnOfLoss(roster_, log, setup_.settings);
    }
    if (!roster_.first_complaint()) return {};
    return Error(*roster_.first_complaint()).While("not all files were read").As(ErrorKind::kFailed);
  }

  const Setup& setup_;
  const SourceRun& run_;
  Disposal& disposal_;
  Roster roster_;
  Agenda agenda_;
  std::optional<Watcher> watcher_;
  std::optional<Clock::time_point> next_scan_;
  Clock::time_point rested_at_;
  Clock::time_point backlog_due_;
  int scans_ = 0;
  std::optional<std::uint64_t> emitted_edition_;
};

class TailSource final : public Source {
 public:
  explicit TailSource(Setup setup) : setup_(std::move(setup)), disposal_(setup_.settings) {}

  Result<void> Read(const SourceRun& run) override {
    disposal_.Clear();
    const std::optional<Checkpoint>& resume = run.resume_from ? run.resume_from : first_start_;
    std::optional<FlumePositions> imported;
    Ledger::Saved saved;
    if (resume) {
      saved = LEVADA_TRY(Ledger::Load(*resume));
    } else {
      imported = LEVADA_TRY(FlumePositions::Load(setup_.settings.import_positions));
      saved.since = imported->saved_at().value_or(std::chrono::system_clock::now());
    }
    Tailer tailer(setup_, run, std::exchange(saved, {}), disposal_);
    Checkpoint start = tailer.Start(imported ? &*imported : nullptr);
    if (!resume) first_start_ = std::move(start);
    return tailer.Run();
  }

  void Acknowledge(const Checkpoint& checkpoint) override {
    disposal_.Committed(Ledger::EditionOf(checkpoint));
  }

  [[nodiscard]] bool lets_go() const override { return setup_.settings.after != Settings::After::kKeep; }

  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override { return MakeInspector(setup_); }

 private:
  const Setup setup_;
  Disposal disposal_;
  std::optional<Checkpoint> first_start_;  ///< Where to go back to if the sink fails before its first commit.
};

}  // namespace

std::unique_ptr<Source> MakeSource(Settings settings, Selection selection,
                                   std::shared_ptr<const lines::LineFormat> format) {
  return std::make_unique<TailSource>(Setup{std::move(settings), std::move(selection), std::move(format)});
}

}  // namespace levada::tail
