#include "cli/running/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "base/stop_signals.h"

namespace levada::cli {
namespace {

/// A shell passes its terminal's HUP on as any process would send one, just before or after the terminal
/// goes. One that comes much later is a reload of a process that the shell had let go of.
constexpr std::chrono::seconds kTogether{1};

}  // namespace

Result<Signals> Signals::Catch() {
  const sigset_t caught = StopSignals();
  ::pthread_sigmask(SIG_BLOCK, &caught, nullptr);
  const int descriptor = ::signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
  if (descriptor < 0) return FailWithErrno("creating", "a signal descriptor");

  Signals signals(File(descriptor, "a signal descriptor"));
  // Linux delivers a blocked signal even if it is ignored, so a process under nohup can still be reloaded.
  struct sigaction inherited{};
  ::sigaction(SIGHUP, nullptr, &inherited);
  signals.outlives_terminal_ = inherited.sa_handler == SIG_IGN;
  if (Result<File> terminal = File::Open("/dev/tty", O_RDONLY | O_NONBLOCK))
    signals.terminal_ = *std::move(terminal);
  return signals;
}

bool Signals::NoticeClosing() {
  pollfd hangup{.fd = terminal(), .events = 0};
  if (::poll(&hangup, 1, 0) <= 0) return false;
  terminal_.reset();
  closed_at_ = Clock::now();
  return true;
}

Signals::Request Signals::Next() {
  const auto is_recent = [](std::optional<Clock::time_point> time) {
    return time && Clock::now() - *time < kTogether;
  };
  const Request hang_up = outlives_terminal_ ? Request::kNothing : Request::kHangUp;
  if (NoticeClosing() && is_recent(hup_at_)) return hang_up;

  signalfd_siginfo signal{};
  if (::read(descriptor(), &signal, sizeof signal) <= 0) return Request::kNothing;
  if (signal.ssi_signo != SIGHUP) return Request::kStop;
  hup_at_ = Clock::now();
  return signal.ssi_code == SI_KERNEL || is_recent(closed_at_) ? hang_up : Request::kReload;
}

}  // namespace levada::cli
