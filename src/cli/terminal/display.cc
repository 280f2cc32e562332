#include "cli/terminal/display.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>

#include "base/log.h"
#include "base/log_output.h"
#include "base/pause.h"
#include "cli/terminal/frame.h"
#include "cli/terminal/screen.h"

namespace levada::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Phase = ProgressReport::Phase;
using std::chrono::milliseconds;

constexpr std::string_view kStandardStream = "-";

/// Frames slow down while nothing changes.
constexpr milliseconds kQuickestFrame = 125ms;
constexpr milliseconds kSlowestFrame = 1s;
constexpr milliseconds kRateSpan = 3s;

/// Messages come ever more seldom.
constexpr milliseconds kFirstMessage = 5s;
constexpr milliseconds kMostBetweenMessages = 60s;

/// Looks at the board, and remembers enough of earlier looks to tell the rates.
class Observer {
 public:
  /// A rate is of the time since the last look that is at least `span` old.
  Observer(const Board& board, milliseconds span) : board_(board), span_(span) {}

  std::vector<Sight> Look() {
    const std::vector<Watched> pipelines = board_();
    const Clock::time_point now = Clock::now();
    std::map<std::shared_ptr<Progress>, std::deque<Sample>> histories;
    std::vector<Sight> sights;
    for (const Watched& pipeline : pipelines) {
      Sight& sight =
          sights.emplace_back(pipelines.size() == 1 ? "" : pipeline.name, pipeline.progress->Report());
      sight.time = std::chrono::system_clock::now();
      std::deque<Sample>& history = histories[pipeline.progress] = std::move(histories_[pipeline.progress]);
      if (history.empty()) history.push_back({looked_at_, 0});
      while (history.size() > 1 && now - history[1].time >= span_) history.pop_front();
      const std::uint64_t rows = sight.report.delivered;
      sight.rate = static_cast<double>(rows - std::min(rows, history.front().rows)) /
                   std::chrono::duration<double>(now - history.front().time).count();
      history.push_back({now, rows});
    }
    histories_ = std::move(histories);
    looked_at_ = now;
    return sights;
  }

 private:
  struct Sample {
    Clock::time_point time;
    std::uint64_t rows = 0;
  };

  const Board& board_;
  const milliseconds span_;
  Clock::time_point looked_at_ = Clock::now();
  std::map<std::shared_ptr<Progress>, std::deque<Sample>> histories_;
};

}  // namespace

ProgressDisplay::ProgressDisplay(Board board, const RunCommand& command)
    : board_(std::move(board)), draws_(log::IsOnTerminal() && !command.logs_json) {
  if (command.log_level > log::Level::kInfo) return;
  thread_ = std::jthread([this](const std::stop_token& stop) {
    Draw(stop);
    Narrate(stop);
  });
}

void ProgressDisplay::MakeWayFor(const Watched& pipeline) {
  const bool is_shown = pipeline.sink == kStandardStream && ::isatty(STDOUT_FILENO) == 1;
  const bool is_typed = pipeline.source == kStandardStream && ::isatty(STDIN_FILENO) == 1;
  if (pipeline.sink == kStandardStream) writes_stdout_ = true;
  if (!is_shown && !is_typed) return;
  const std::scoped_lock lock(mutex_);
  draws_ = false;
  log::SetFooter({});
}

void ProgressDisplay::Close() {
  thread_ = {};
  log::SetFooter({});
}

void ProgressDisplay::Draw(const std::stop_token& stop) {
  Observer observer(board_, kRateSpan);
  std::vector<std::string> drawn;
  bool has_followed_stdout = false;
  for (milliseconds pause = kQuickestFrame; Pause(pause, stop);) {
    const std::scoped_lock lock(mutex_);
    // Only by now has a shell started the programs that read the output.
    if (draws_ && writes_stdout_ && !std::exchange(has_followed_stdout, true))
      draws_ = !StdoutEndsOnTerminal();
    if (!draws_) break;
    std::vector<std::string> frame = DrawFrame(observer.Look(), MeasureScreen());
    if (!IsInForeground()) frame.clear();
    pause = frame == drawn ? std::min(2 * pause, kSlowestFrame) : kQuickestFrame;
    drawn = std::move(frame);
    log::SetFooter(drawn);
  }
  log::SetFooter({});
}

void ProgressDisplay::Narrate(const std::stop_token& stop) const {
  Observer observer(board_, 0ms);
  for (milliseconds pause = kFirstMessage; Pause(pause, stop);
       pause = std::min(2 * pause, kMostBetweenMessages)) {
    for (const Sight& sight : observer.Look()) {
      const Phase phase = sight.report.phase;
      if (sight.rate == 0 || (phase != Phase::kCopying && phase != Phase::kStreaming)) continue;
      log::TagThread(sight.name);
      log::Info("progress: {}", DescribeProgress(sight));
    }
  }
}

}  // namespace levada::cli
