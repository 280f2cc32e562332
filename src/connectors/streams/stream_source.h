#pragma once

#include <poll.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "config/options.h"
#include "connectors/streams/backlog.h"
#include "connectors/streams/stream.h"
#include "engine/inspector.h"
#include "engine/source.h"
#include "formats/lines/line_format.h"

namespace levada::streams {

/// Where streams come from. It lives on through the retries of a pipeline.
class Feed {
 public:
  virtual ~Feed() = default;

  /// Whether Open would work. Starts nothing and takes no input.
  [[nodiscard]] virtual Finding Check() const = 0;

  /// Called once. Says whether there is anything to wait for.
  virtual Result<bool> Open(bool once) = 0;

  /// Adds the descriptors to wait on, and returns the time to wait until.
  virtual Clock::time_point Prepare(std::vector<pollfd>& waits) = 0;

  /// Takes the same descriptors back after the wait, and says whether more will come.
  virtual Result<bool> Pump(std::span<const pollfd> waits) = 0;

  /// The pipeline is stopping: closes the streams, with all that they have sent so far.
  virtual void Stop() = 0;
};

/// The options that all three sources have.
struct StreamOptions {
  using MakeFeed = std::function<std::unique_ptr<Feed>(std::shared_ptr<const lines::LineFormat>, Backlog&)>;

  void Declare(OptionSet& options);
  [[nodiscard]] Result<std::unique_ptr<Source>> MakeSource(std::string scheme, const PipelineContext& context,
                                                           const MakeFeed& make_feed) const;

  lines::LineOptions lines;
  ByteSize backlog{1'000'000'000};
};

}  // namespace levada::streams
