#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string_view>

#include "base/result.h"
#include "engine/connector.h"
#include "engine/sink.h"

namespace levada {

class ServiceInspector;

/// What a pipeline offers to its service.
struct ServiceRun {
  /// Whether the user asked for --once. Each call of `feed` then ends after what the source holds at its
  /// start.
  bool once = false;
  std::stop_token stop;

  /// Runs the pipeline into `sink`, with a source and transforms of its own, on the calling thread and beside
  /// any other call. Returns once that is done, `stop` is requested or it fails for good. Its deliveries may
  /// block for as long as they like, but must fail with kStopped once `stop` is requested. `reader` is a safe
  /// file name that no other running call has.
  std::function<Result<void>(std::string_view reader, std::unique_ptr<Sink> sink,
                             const std::stop_token& stop)>
      feed;
};

/// Stands where a sink does, but is asked for changes by readers, each of which goes at its own pace.
class Service {
 public:
  virtual ~Service() = default;

  /// Returns when a stop is requested, a `once` run is done, or it fails; no call of `feed` may outlast it.
  virtual Result<void> Serve(const ServiceRun& run) = 0;

  /// Must not outlive this.
  [[nodiscard]] virtual std::unique_ptr<ServiceInspector> Inspect() const;
};

using ServiceConnector = Connector<Service>;

}  // namespace levada
