#include "cli/supervisor.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <thread>
#include <vector>

#include "base/file.h"
#include "base/log.h"

namespace levada::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kStopDeadline{10};

/// `timeout` and some shells signal the process and then its group, which is one request.
constexpr std::chrono::milliseconds kEcho{200};

/// Polling it for no event reports only that its reader has gone.
constexpr pollfd kStdoutHangup{.fd = STDOUT_FILENO, .events = 0};

bool StdoutIsClosed() {
  pollfd hangup = kStdoutHangup;
  return ::poll(&hangup, 1, 0) > 0;
}

Result<File> Own(int descriptor, const char* what) {
  if (descriptor < 0) return FailWithErrno("creating", what);
  return File(descriptor, what);
}

/// Makes INT and TERM, in this thread and all that it starts, into something to read.
Result<File> CatchStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return Own(::signalfd(-1, &signals, SFD_CLOEXEC), "a signal descriptor");
}

ExitStatus RunAndReport(const Job& job, PipelineRunner& runner, const std::stop_token& stop) {
  const Clock::time_point start = Clock::now();
  const auto [outcome, rows, rejected] = job.run(runner, stop);
  const double seconds = std::chrono::duration<double>(Clock::now() - start).count();

  const bool reader_left = job.writes_stdout && StdoutIsClosed();
  if (!reader_left && (outcome || rows > 0)) {
    log::Info("{} {} in {:.2f} s, {:.0f} a second{}", rows, rows == 1 ? "row" : "rows", seconds,
              static_cast<double>(rows) / seconds,
              rejected == 0 ? "" : fmt::format("; {} rejected", rejected));
  }
  if (outcome) return ExitStatus::kDone;
  log::Report(outcome.error());
  return outcome.error().kind() == ErrorKind::kConfig ? ExitStatus::kBadConfig : ExitStatus::kFailed;
}

/// Leaves without waiting for any thread, which is as safe as being killed.
[[noreturn]] void Abandon(std::string_view reason) {
  log::Warn("{}; leaving without a last commit", reason);
  std::_Exit(static_cast<int>(ExitStatus::kFailed));
}

int MillisecondsUntil(std::optional<Clock::time_point> deadline) {
  if (!deadline) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
  return std::max(0, static_cast<int>(left.count()));
}

/// Sleeps until `endings` has counted every thread, and meanwhile stops those that should stop.
void AwaitEndings(std::span<const Job> jobs, std::span<std::jthread> threads, const File& signals,
                  const File& endings) {
  std::array<pollfd, 3> watched{
      {{signals.descriptor(), POLLIN}, {endings.descriptor(), POLLIN}, kStdoutHangup}};
  auto& [signalled, ended, hung_up] = watched;
  std::optional<Clock::time_point> deadline;
  for (std::size_t running = threads.size(); running > 0;) {
    const int ready = ::poll(watched.data(), watched.size(), MillisecondsUntil(deadline));
    if (ready < 0) continue;
    if (ready == 0) Abandon("the pipeline did not stop in time");

    if (eventfd_t count = 0; ended.revents != 0 && ::eventfd_read(ended.fd, &count) == 0) running -= count;
    if (signalfd_siginfo signal{};
        signalled.revents != 0 && ::read(signalled.fd, &signal, sizeof signal) > 0) {
      if (deadline && Clock::now() + kStopDeadline > *deadline + kEcho) Abandon("signalled again");
      deadline = deadline.value_or(Clock::now() + kStopDeadline);
      for (std::jthread& thread : threads) thread.request_stop();
    }
    // A pipeline with nothing to write would never find this out for itself.
    if (hung_up.revents != 0) {
      hung_up.fd = -1;
      for (std::size_t i = 0; i < jobs.size(); ++i) {
        if (jobs[i].writes_stdout) threads[i].request_stop();
      }
    }
  }
}

}  // namespace

Result<ExitStatus> Supervise(std::span<const Job> jobs, const RunCommand& /*command*/) {
  std::signal(SIGPIPE, SIG_IGN);
  const File signals = LEVADA_TRY(CatchStopSignals());
  const File endings = LEVADA_TRY(Own(::eventfd(0, EFD_CLOEXEC), "an event descriptor"));

  PipelineRunner runner;
  std::vector<ExitStatus> statuses(jobs.size());
  std::vector<std::jthread> threads;
  threads.reserve(jobs.size());
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    threads.emplace_back([&, i](const std::stop_token& stop) {
      statuses[i] = RunAndReport(jobs[i], runner, stop);
      ::eventfd_write(endings.descriptor(), 1);
    });
  }
  AwaitEndings(jobs, threads, signals, endings);
  threads.clear();

  // A restart is futile only if it would help no pipeline.
  if (std::ranges::contains(statuses, ExitStatus::kFailed)) return ExitStatus::kFailed;
  return std::ranges::max(statuses);
}

}  // namespace levada::cli
