#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "connectors/kafka/client.h"
#include "connectors/kafka/source/positions.h"

namespace levada::kafka {

/// Fetches from chosen partitions at chosen offsets, and joins no consumer group. Its messages must be
/// destroyed before it is, on any thread. All else but Wake is called from one thread at a time.
class Consumer {
 public:
  /// About `room` bytes are fetched ahead. A broker holds a request for up to `fetch_wait` if it has nothing.
  static Result<std::shared_ptr<Consumer>> Connect(const Cluster& cluster, std::size_t room,
                                                   std::chrono::milliseconds fetch_wait);

  explicit Consumer(std::unique_ptr<Client> client);
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  ~Consumer() { StopAll(); }

  [[nodiscard]] const Client& client() const { return *client_; }

  Result<void> Start(const PartitionId& id, std::int64_t offset);
  void Stop(const PartitionId& id);
  void StopAll();

  /// Waits up to `wait` for a message, and returns it with a batch's worth of those that are ready. Some may
  /// stand for an error or a partition's end. Each partition's are in order.
  std::vector<MessageHandle> Take(std::chrono::milliseconds wait);

  /// Where a partition that has been started ended at its last fetch, or 0. Asks no broker.
  [[nodiscard]] std::int64_t LastSeenEnd(const PartitionId& id) const;

  /// Ends the wait of the Take in progress, or else of the next.
  void Wake() const { rd_kafka_queue_yield(queue_.get()); }

 private:
  const std::unique_ptr<Client> client_;
  const QueueHandle queue_;
  std::map<std::string, TopicHandle> topics_;
  std::set<PartitionId> started_;
};

}  // namespace levada::kafka
