#include "connectors/streams/stream_source.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/poll.h"

namespace levada::streams {
namespace {

constexpr std::chrono::milliseconds kLongestWait{60'000};

class StreamInspector final : public SourceInspector {
 public:
  explicit StreamInspector(const Feed& feed) : feed_(feed) {}

  std::vector<Finding> Check(const std::optional<Checkpoint>& /*saved*/) override { return {feed_.Check()}; }

  Result<Standing> Describe(const Checkpoint& /*saved*/) override {
    return Standing{.positions = {{"stream", "read as it comes, and never again"}}};
  }

 private:
  const Feed& feed_;
};

class StreamSource final : public Source {
 public:
  StreamSource(std::string scheme, std::size_t backlog_bytes, Doorbell doorbell)
      : backlog_(std::move(scheme), backlog_bytes), doorbell_(std::move(doorbell)) {}

  Backlog& backlog() { return backlog_; }
  void Attach(std::unique_ptr<Feed> feed) { feed_ = std::move(feed); }

  Result<void> Read(const SourceRun& run) override {
    const std::stop_callback ring(run.stop, [this] { doorbell_.Ring(); });
    backlog_.Rewind(run);
    if (!std::exchange(opened_, true)) Note(feed_->Open(run.once));
    while (true) {
      LEVADA_TRY(backlog_.Send(run));
      if (ending_) return *ending_;
      run.progress.Connected();
      if (run.stop.stop_requested()) {
        // This is refused if the stop is only for a fault of the sink, after which we are called again.
        LEVADA_TRY(run.emit({.irreplaceable = true}));
        feed_->Stop();
        Note(false);
      } else {
        Wait(run.progress);
      }
    }
  }

  void Acknowledge(const Checkpoint& checkpoint) override {
    backlog_.Acknowledge(checkpoint);
    doorbell_.Ring();
  }

  [[nodiscard]] bool lets_go() const override { return true; }

  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override {
    return std::make_unique<StreamInspector>(*feed_);
  }

 private:
  void Wait(const SourceProgress& progress) {
    const bool full = backlog_.full();
    waits_.assign({{doorbell_.descriptor(), POLLIN, 0}});
    const Clock::time_point until = full ? Clock::time_point::max() : feed_->Prepare(waits_);
    const Clock::time_point now = Clock::now();
    const auto wait =
        std::chrono::ceil<std::chrono::milliseconds>(std::clamp(until, now, now + kLongestWait) - now);
    if (::poll(waits_.data(), waits_.size(), 0) == 0) {
      if (!full) progress.Behind({0, levada::Backlog::Unit::kBytes});
      ::poll(waits_.data(), waits_.size(), static_cast<int>(wait.count()));
    }
    if (waits_.front().revents != 0) doorbell_.Silence();
    if (!full) Note(feed_->Pump(std::span(waits_).subspan(1)));
  }

  void Note(const Result<bool>& goes_on) {
    if (!goes_on) {
      ending_.emplace(goes_on.error());
    } else if (!*goes_on) {
      ending_.emplace();
    }
  }

  Backlog backlog_;
  Doorbell doorbell_;
  std::unique_ptr<Feed> feed_;
  bool opened_ = false;
  std::optional<Result<void>> ending_;  ///< It is reported once all that came before it is sent.
  std::vector<pollfd> waits_;
};

}  // namespace

void StreamOptions::Declare(OptionSet& options) {
  lines.Declare(options);
  options.Add("backlog", &backlog,
              "How much may wait for the sink's commit, mostly on disk, before reading pauses.");
}

Result<std::unique_ptr<Source>> StreamOptions::MakeSource(std::string scheme, const PipelineContext& context,
                                                          const MakeFeed& make_feed) const {
  if (backlog.bytes == 0) return Fail(ErrorKind::kConfig, "backlog must not be 0");
  auto format = LEVADA_TRY(lines::LineFormat::Make(lines));
  Doorbell doorbell = LEVADA_TRY(Doorbell::Make());
  auto source = std::make_unique<StreamSource>(std::move(scheme), backlog.bytes, std::move(doorbell));
  source->Attach(make_feed(std::move(format), source->backlog()));
  return lines.decoding.Wrap(std::move(source), context);
}

}  // namespace levada::streams
