#include "engine/progress/run_progress.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "engine/progress/bounds.h"
#include "engine/source_progress.h"

namespace levada {

using progress::Tally;

void RunProgress::Recovered(const std::optional<Checkpoint>& saved) {
  const auto held = Lock();
  sink_connected_ = true;
  whole_.totals_.replayed += std::exchange(uncommitted_rows_, 0);
  committing_rows_ = 0;
  if (saved) StandAt(*saved);
}

void RunProgress::Retrying(const Error& fault, bool sink_failed) {
  const auto held = Lock();
  retries_ = true;
  if (sink_failed && !stuck_since_) stuck_since_ = held.second;
  sink_connected_ = sink_connected_ && !sink_failed;
  Disconnect();
  ++whole_.totals_.retries;
  whole_.NoteError(fault);
}

Tally RunProgress::Emitted(std::size_t weight) {
  const auto [lock, now] = Lock();
  Connect(now);
  lag_.Emitted(now);
  ++emitted_;
  queue_bytes_ += weight;
  return {.emitted = now, .weight = weight};
}

void RunProgress::Delivering(const Tally& tally) {
  const std::scoped_lock lock(whole_.mutex_);
  lag_.Delivering(tally.first_change);
}

void RunProgress::Delivered(Tally tally) {
  const auto [lock, now] = Lock();
  ProgressReport& totals = whole_.totals_;
  for (std::size_t operation = 0; operation < tally.read.size(); ++operation) {
    totals.read_by_operation[operation] += tally.read[operation];
    totals.read += tally.read[operation];
    if (tally.read[operation] > 0) totals.last_event = now;
  }
  totals.added += tally.added;
  totals.delivered += tally.rows;
  totals.filtered += tally.filtered;
  totals.rejected += tally.rejected;
  totals.schema_changes += tally.schema_changes;
  for (auto& change : tally.recent_schema_changes)
    progress::Remember(totals.recent_schema_changes, std::move(change));
  for (auto& letter : tally.recent_letters) progress::Remember(totals.recent_letters, std::move(letter));

  uncommitted_rows_ += tally.rows;
  queue_bytes_ -= tally.weight;
  lag_.Delivered(tally.last_change, now);
  for (const auto& [schema, rows] : tally.copied) copies_.Count(schema->name, rows, tally.emitted);
  copies_.Delivered(++delivered_, now);
}

void RunProgress::Committing() {
  const auto [lock, now] = Lock();
  committing_rows_ = uncommitted_rows_;
  commit_began_ = now;
}

void RunProgress::Committed(const Checkpoint& checkpoint) {
  const auto [lock, now] = Lock();
  uncommitted_rows_ -= std::exchange(committing_rows_, 0);
  stuck_since_.reset();
  ++whole_.totals_.commits;
  whole_.totals_.last_commit = now;
  StandAt(checkpoint);
}

std::pair<std::unique_lock<std::mutex>, RunProgress::Time> RunProgress::Lock() const {
  return {std::unique_lock(whole_.mutex_), whole_.clock_()};
}

void RunProgress::Connect(Time now) {
  source_connected_ = true;
  retries_ = false;
  lag_.Connected(now);
}

void RunProgress::Disconnect() {
  source_connected_ = false;
  emitted_ = delivered_;
  queue_bytes_ = 0;
  backlog_.reset();
  lag_.Disconnected(whole_.clock_());
  copies_.Interrupt();
}

void RunProgress::StandAt(const Checkpoint& checkpoint) {
  splits_ = checkpoint.splits.size();
  position_.clear();
  for (const auto& [name, position] : checkpoint.splits | std::views::take(progress::kMostListed)) {
    position_.push_back(
        {label_, progress::Cut(name, progress::kShortText), progress::Cut(position, progress::kLongText)});
  }
}

void RunProgress::AddTo(ProgressReport& report, Time now) const {
  report.source_connected = report.source_connected && source_connected_;
  report.sink_connected = report.sink_connected && sink_connected_;
  report.queue_bytes += queue_bytes_;

  report.lag = std::max(report.lag, lag_.Lag(now));
  // A commit that hangs holds back rows that were delivered.
  if (committing_rows_ > 0)
    report.lag = std::max(report.lag.value_or(std::chrono::milliseconds(0)),
                          floor<std::chrono::milliseconds>(now - commit_began_));
  // Each attempt reads anew, so the age of what it read would hide that none gets through.
  if (stuck_since_)
    report.lag = std::max(report.lag, std::optional(floor<std::chrono::milliseconds>(now - *stuck_since_)));
  if (backlog_)
    report.backlog = {backlog_->amount + report.backlog.value_or(Backlog()).amount, backlog_->unit};

  report.splits += splits_;
  const std::size_t room = progress::kMostListed - report.position.size();
  report.position.append_range(position_ | std::views::take(room));
  copies_.AddTo(report, !source_connected_);
}

void SourceProgress::Connected() const {
  if (run_ == nullptr) return;
  const auto [lock, now] = run_->Lock();
  run_->Connect(now);
}

void SourceProgress::WillCopy(const TableName& table, std::optional<std::uint64_t> rows) const {
  if (run_ == nullptr) return;
  const auto held = run_->Lock();
  run_->copies_.WillCopy(table, rows);
}

void SourceProgress::Copied(const TableName& table) const {
  if (run_ == nullptr) return;
  const auto [lock, now] = run_->Lock();
  run_->copies_.EndsAfter(table, run_->emitted_);
  run_->copies_.Delivered(run_->delivered_, now);
}

void SourceProgress::Behind(Backlog backlog) const {
  if (run_ == nullptr) return;
  const auto [lock, now] = run_->Lock();
  run_->Connect(now);
  run_->backlog_ = backlog;
  if (backlog.amount == 0 && run_->emitted_ == run_->delivered_ && run_->uncommitted_rows_ == 0)
    run_->stuck_since_.reset();
  run_->lag_.Behind(backlog.amount > 0, now);
}

}  // namespace levada
