#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "base/log.h"
#include "base/poll.h"
#include "connectors/streams/connectors.h"
#include "connectors/streams/stream_source.h"

namespace levada::streams {
namespace {

class StdinFeed final : public Feed {
 public:
  StdinFeed(std::shared_ptr<const lines::LineFormat> format, Backlog& backlog)
      : stream_("-", std::move(format), backlog) {}

  [[nodiscard]] Finding Check() const override {
    if (::fcntl(STDIN_FILENO, F_GETFD) < 0)
      return {"standard input", FailWithErrno("reading", "standard input")};
    return {"standard input", "open"};
  }

  Result<bool> Open(bool /*once*/) override {
    WidenPipe(STDIN_FILENO);
    log::Info("reading lines from standard input");
    return true;
  }

  Clock::time_point Prepare(std::vector<pollfd>& waits) override {
    waits.push_back({STDIN_FILENO, POLLIN, 0});
    return stream_.flush_at();
  }

  Result<bool> Pump(std::span<const pollfd> waits) override {
    const auto input = waits.front().revents != 0 ? stream_.ReadFrom(STDIN_FILENO) : Stream::Input::kNone;
    if (input == Stream::Input::kFailed) {
      Error error = FailWithErrno("reading", "standard input");
      stream_.Close(false);
      return error;
    }
    if (input == Stream::Input::kEnded) stream_.Close(true);
    if (input == Stream::Input::kNone) stream_.FlushIfDue();
    return input != Stream::Input::kEnded;
  }

  void Stop() override { stream_.Close(stream_.DrainFrom(STDIN_FILENO) == Stream::Input::kEnded); }

 private:
  Stream stream_;
};

class StdinConnector final : public SourceConnector {
 public:
  void Declare(OptionSet& options) override { options_.Declare(options); }

  Result<std::unique_ptr<Source>> Make(const Url& url, const PipelineContext& context) override {
    return options_.MakeSource(url.scheme, context, [](auto format, Backlog& backlog) {
      return std::make_unique<StdinFeed>(std::move(format), backlog);
    });
  }

 private:
  StreamOptions options_;
};

}  // namespace

std::unique_ptr<SourceConnector> MakeStdinConnector() { return std::make_unique<StdinConnector>(); }

}  // namespace levada::streams
