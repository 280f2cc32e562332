#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/result.h"
#include "connectors/kafka/cluster_options.h"
#include "connectors/kafka/handles.h"

namespace levada::kafka {

/// A stop is seen only between waits. The first suits a call that goes on where it left off, and the second
/// one that must ask anew.
inline constexpr int kResumedWaitMs = 1000;
inline constexpr int kLongestWaitMs = 4000;

/// One instance of librdkafka, with a thread that takes its events. Safe to call from any thread. Whatever is
/// made from handle() must be destroyed first.
class Client {
 public:
  /// Is given each event that reports the fate of produced records, on the client's thread.
  using ReportHandler = std::function<void(rd_kafka_event_t& report)>;

  /// Returns once a broker has answered. `overrides` win over the cluster's properties.
  static Result<std::unique_ptr<Client>> Connect(rd_kafka_type_t type, const Cluster& cluster,
                                                 const Properties& overrides, ReportHandler on_report = {});

  [[nodiscard]] rd_kafka_t* handle() const { return handle_.get(); }
  [[nodiscard]] const Cluster& cluster() const { return cluster_; }

  /// Sets its cluster's `stop`. No other thread may be asking.
  void Heed(std::stop_token stop) { cluster_.stop = std::move(stop); }

  Result<TopicHandle> OpenTopic(const std::string& name) const;

  /// Returns once a broker has answered. Fails at the cluster's timeout, or soon after its stop.
  Result<void> AwaitBroker() const;

  /// Has `send` make an admin request with these options and this queue, and waits for the answer.
  Result<EventHandle> Ask(const std::function<void(rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>& send) const;

  /// For a wait of librdkafka's that no stop can cut short. Gives `wait` one `step_ms` after another, until
  /// it says that it is done or they add up to `limit_ms`, and says whether it is. Fails only at the stop.
  Result<bool> WaitInSteps(int limit_ms, int step_ms, const std::function<bool(int ms)>& wait) const;

  /// Returns once the report handler has been called for the last time.
  void StopListening() { listener_ = {}; }

 private:
  Client(rd_kafka_t* handle, Cluster cluster, ReportHandler on_report);

  void TakeEvents(const std::stop_token& stop);

  const Owned<rd_kafka_t, rd_kafka_destroy> handle_;
  Cluster cluster_;
  const ReportHandler on_report_;
  mutable std::mutex mutex_;
  std::optional<Error> connection_fault_;  ///< The last, which says more than a request's timeout does.
  std::jthread listener_;
};

}  // namespace levada::kafka
