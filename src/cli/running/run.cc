#include "cli/running/run.h"

#include <poll.h>
#include <unistd.h>

#include <chrono>

#include "base/log.h"
#include "base/log_output.h"

namespace levada::cli {
namespace {

using Clock = std::chrono::steady_clock;

bool StdoutIsClosed() {
  pollfd hangup{.fd = STDOUT_FILENO, .events = 0};
  return ::poll(&hangup, 1, 0) > 0;
}

}  // namespace

Run::Run(Job job, PipelineRunner& runner, const Doorbell& ended)
    : thread_([this, job = std::move(job), &runner, &ended](const std::stop_token& stop) mutable {
        RunAndReport(std::exchange(job, {}), runner, stop);
        has_ended_ = true;
        ended.Ring();
      }) {}

void Run::RunAndReport(const Job& job, PipelineRunner& runner, const std::stop_token& stop) {
  const Clock::time_point start = Clock::now();
  const RunReport report = job.run(runner, stop);
  const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
  const Result<void>& outcome = report.outcome;
  if (!outcome)
    status_ = outcome.error().kind() == ErrorKind::kConfig ? ExitStatus::kBadConfig : ExitStatus::kFailed;

  log::FlushRepeats();
  const bool reader_left = job.writes_stdout && StdoutIsClosed();
  if (!reader_left && (outcome || report.rows > 0)) {
    log::Info("{} {} in {:.2f} s, {:.0f} a second{}", report.rows, report.rows == 1 ? "row" : "rows", seconds,
              static_cast<double>(report.rows) / seconds,
              report.rejected == 0 ? "" : fmt::format("; {} rejected", report.rejected));
  }
  if (!outcome) log::Report(outcome.error());
}

}  // namespace levada::cli
