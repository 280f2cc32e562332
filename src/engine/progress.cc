#include "engine/progress.h"

#include <algorithm>
#include <utility>

#include "engine/progress/bounds.h"
#include "engine/progress/run_progress.h"

namespace levada {

using Phase = ProgressReport::Phase;

Progress::Progress(Clock clock) : clock_(std::move(clock)), totals_{.began = clock_()} {}

Progress::~Progress() = default;

ProgressReport Progress::Report() const {
  const std::scoped_lock lock(mutex_);
  ProgressReport report = totals_;
  const bool has_ended = report.phase == Phase::kDone || report.phase == Phase::kFailed;
  report.source_connected = report.sink_connected = !has_ended && (is_open_ || !runs_.empty());
  const ProgressReport::Time now = clock_();
  bool retries = false;
  for (const auto& run : runs_) {
    run->AddTo(report, now);
    retries = retries || run->retries();
  }
  report.runs = has_ended ? 0 : runs_.size();
  if (report.phase == Phase::kDone) report.lag.reset();
  if (has_ended) return report;

  if (retries) {
    report.phase = Phase::kRetrying;
  } else if (report.source_connected && report.sink_connected) {
    report.phase = report.copy_totals.tables_left > 0 ? Phase::kCopying : Phase::kStreaming;
  }
  return report;
}

void Progress::Open() {
  const std::scoped_lock lock(mutex_);
  is_open_ = true;
}

void Progress::Close(const Result<void>& outcome) {
  const std::scoped_lock lock(mutex_);
  NoteEnd(outcome);
}

void Progress::SummedUp(std::uint64_t rows) {
  const std::scoped_lock lock(mutex_);
  totals_.read += rows;
  totals_.read_by_operation[ProgressReport::kRead] += rows;
  totals_.filtered += rows;
}

RunProgress& Progress::Begin(std::string label) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(totals_.phase, Phase::kStarting) != Phase::kStarting) runs_.clear();
  return *runs_.emplace_back(std::make_unique<RunProgress>(*this, is_open_ ? std::move(label) : ""));
}

void Progress::End(RunProgress& run, const Result<void>& outcome) {
  const std::scoped_lock lock(mutex_);
  if (!is_open_ && runs_.size() == 1) {
    run.Disconnect();
    NoteEnd(outcome);
    return;
  }
  if (!outcome) {
    ++totals_.failed_runs;
    NoteError(outcome.error());
  }
  std::erase_if(runs_, [&](const auto& own) { return own.get() == &run; });
}

void Progress::NoteError(const Error& error) {
  totals_.last_error = Error(error.kind(), progress::Cut(error.message(), progress::kLongText))
                           .Hint("{}", progress::Cut(error.hint(), progress::kLongText));
  totals_.last_error_time = clock_();
}

void Progress::NoteEnd(const Result<void>& outcome) {
  totals_.phase = outcome ? Phase::kDone : Phase::kFailed;
  if (!outcome) NoteError(outcome.error());
}

}  // namespace levada
