#include "cli/supervisor.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <optional>

#include "base/log.h"
#include "base/log_output.h"
#include "base/poll.h"
#include "cli/running/fleet.h"
#include "cli/running/reload.h"
#include "cli/running/signals.h"
#include "cli/running/systemd.h"
#include "cli/terminal/display.h"
#include "cli/web/web_server.h"

namespace levada::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// `timeout` and some shells signal the process and then its group, which is one request.
constexpr std::chrono::milliseconds kEcho{200};

/// Leaves without waiting for any thread, which is as safe as being killed.
[[noreturn]] void Abandon(std::string_view reason) {
  ::alarm(1);  // Standard error may be what is stuck.
  log::SetFooter({});
  log::Warn("{}; leaving without a last commit", reason);
  std::_Exit(static_cast<int>(ExitStatus::kFailed));
}

int MillisecondsUntil(std::optional<Clock::time_point> deadline) {
  if (!deadline) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
  return std::max(0, static_cast<int>(left.count()));
}

class Supervisor {
 public:
  Supervisor(const RunCommand& command, Signals signals, Doorbell doorbell)
      : command_(command), signals_(std::move(signals)), doorbell_(std::move(doorbell)) {}

  Result<ExitStatus> Run(std::vector<Plan> plans) {
    Adopt(std::move(plans));
    if (command_.http)
      web_ = LEVADA_TRY(WebServer::Start({*command_.http, command_.http_token_file}, fleet_.board()));
    fleet_.Tend();
    TellSystemd("READY=1");
    while (fleet_.is_busy() || (reload_ && !stop_by_)) {
      Wait();
      if (reload_ && reload_->is_done()) FinishReload();
      fleet_.Tend();
    }
    display_.Close();
    log::FlushRepeats();
    // A file that is being read may never come, and no pipeline depends on it any more.
    if (reload_ && !reload_->is_done()) std::_Exit(static_cast<int>(fleet_.status()));
    return fleet_.status();
  }

 private:
  void Wait() {
    // Polling a descriptor for no event reports only that its other end has gone.
    std::array<pollfd, 4> watched{{{doorbell_.descriptor(), POLLIN},
                                   {signals_.descriptor(), POLLIN},
                                   {signals_.terminal(), 0},
                                   {fleet_.has_stdout() ? STDOUT_FILENO : -1, 0}}};
    const auto& [rung, signalled, terminal, output] = watched;
    const int ready =
        ::poll(watched.data(), watched.size(), MillisecondsUntil(stop_by_ ? stop_by_ : fleet_.next_alarm()));
    if (ready == 0 && stop_by_) Abandon("the pipeline did not stop in time");

    if (rung.revents != 0) doorbell_.Silence();
    // A pipeline with nothing to write would never find this out for itself.
    if (output.revents != 0) fleet_.LoseStdout();
    if (signalled.revents != 0 || terminal.revents != 0) Obey(signals_.Next());
  }

  void Obey(Signals::Request request) {
    using enum Signals::Request;
    if (stop_by_) {
      if (request == kStop && Clock::now() + kStopDeadline > *stop_by_ + kEcho) Abandon("signalled again");
    } else if (request == kStop || request == kHangUp) {
      stop_by_ = Clock::now() + kStopDeadline;
      fleet_.Stop();
      TellSystemd("STOPPING=1");
    } else if (request == kReload) {
      StartReload();
    }
  }

  void StartReload() {
    if (command_.once) {
      log::Warn("a run that ends by itself, as with --once, does not reload");
    } else if (reload_) {
      log::Info("the configuration is being read, and will be read once more");
      reloads_again_ = true;
    } else {
      TellSystemd("RELOADING=1");
      reload_.emplace(command_, doorbell_);
    }
  }

  void FinishReload() {
    std::optional<std::vector<Plan>> plans = reload_->Take();
    reload_.reset();
    if (stop_by_) return;
    if (plans) {
      log::Info("reloaded: {}", Adopt(*std::move(plans)));
    } else {
      log::Warn("not reloaded, so the pipelines go on as they were");
    }
    TellSystemd("READY=1");
    if (std::exchange(reloads_again_, false)) StartReload();
  }

  Fleet::Changes Adopt(std::vector<Plan> plans) {
    for (const Plan& plan : plans) display_.MakeWayFor(plan.job.watched);
    return fleet_.Adopt(std::move(plans));
  }

  const RunCommand& command_;
  Signals signals_;
  const Doorbell doorbell_;
  Fleet fleet_{doorbell_, command_.state.has_value()};
  ProgressDisplay display_{fleet_.board(), command_};
  std::unique_ptr<WebServer> web_;
  std::optional<Reload> reload_;
  bool reloads_again_ = false;
  std::optional<Clock::time_point> stop_by_;
};

Result<ExitStatus> RunPlans(std::vector<Plan> plans, const RunCommand& command) {
  std::signal(SIGPIPE, SIG_IGN);
  Signals signals = LEVADA_TRY(Signals::Catch());
  Doorbell doorbell = LEVADA_TRY(Doorbell::Make());
  Result<ExitStatus> status =
      Supervisor(command, std::move(signals), std::move(doorbell)).Run(std::move(plans));
  if (status || status.error().kind() != ErrorKind::kConfig) return status;
  log::Report(status.error());
  return ExitStatus::kBadConfig;
}

}  // namespace

Result<ExitStatus> Supervise(std::vector<Job> jobs, std::span<const Setting> documents,
                             const RunCommand& command) {
  return RunPlans(MakePlans(std::move(jobs), FingerprintsOf(documents)), command);
}

Result<ExitStatus> RunToEnd(std::vector<Job> jobs) {
  const std::vector<std::string> fingerprints(jobs.size());
  return RunPlans(MakePlans(std::move(jobs), fingerprints),
                  {.once = true, .log_level = log::Level::kWarning});
}

}  // namespace levada::cli
