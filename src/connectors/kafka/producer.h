#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/buffer_pool.h"
#include "connectors/kafka/cargo.h"
#include "connectors/kafka/topics.h"

namespace levada::kafka {

/// Sends records without copying them, and holds each cargo until the brokers have answered for all of it.
/// Called from one thread at a time. It is of no use after a failure.
class Producer {
 public:
  /// A cargo in the producer's care.
  struct Load {
    Cargo cargo;
    std::size_t weight = 0;
    std::size_t unanswered = 0;
  };

  struct Options {
    Properties properties;          ///< These win over the cluster's.
    std::size_t room = 1 << 20;     ///< The most for cargoes, in bytes. One that is larger travels alone.
    BufferPool* buffers = nullptr;  ///< Gets the cargoes' buffers back, if given.
  };

  static Result<std::unique_ptr<Producer>> Connect(const Cluster& cluster, const Options& options);

  /// A producer that sends in transactions. It fences every earlier one with that id, and waits until the
  /// transaction that it left is committed or aborted.
  static Result<std::unique_ptr<Producer>> ConnectAs(const std::string& transactional_id,
                                                     const Cluster& cluster, Options options);

  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;

  /// Tries briefly to abort an open transaction, which would hold up consumers until it timed out.
  ~Producer();

  [[nodiscard]] const Client& client() const { return *client_; }
  [[nodiscard]] Topics& topics() const { return *topics_; }

  /// Blocks until there is room. The result is valid until the next Admit or Commit.
  Result<Load*> Admit(Cargo cargo);

  /// Queues the load's records that have these indexes, in order.
  Result<void> Send(Load& load, std::span<const std::uint32_t> indexes, const Topic& topic,
                    std::int32_t partition);

  /// Admits a cargo and queues all of it.
  Result<void> SendAll(Cargo cargo, const Topic& topic, std::int32_t partition);

  /// Waits until the brokers hold all that was sent, and commits it if it is in a transaction.
  Result<void> Commit();

  /// The most that goes in one request, unless one record is larger.
  [[nodiscard]] std::size_t batch_bytes() const { return batch_bytes_; }

  /// Whether the brokers have told this producer that its epoch is over.
  [[nodiscard]] bool fenced() const;

 private:
  using Clock = std::chrono::steady_clock;

  explicit Producer(const Options& options) : room_(options.room), buffers_(options.buffers) {}

  [[nodiscard]] bool stopped() const { return client_->cluster().stop.stop_requested(); }

  Result<void> Flush();
  Result<void> AwaitRoom(std::size_t weight);
  /// Fails if waiting for answers is of no more use. Needs the mutex.
  Result<void> CheckHope(Clock::time_point deadline) const;
  Result<void> Queue(Load& load, std::span<const std::uint32_t> indexes, const Topic& topic,
                     std::int32_t partition);
  Result<void> SendBare(Load& load, std::span<const std::uint32_t> indexes, const Topic& topic,
                        std::int32_t partition);
  Result<void> SendAlone(Load& load, std::uint32_t index, const Topic& topic, std::int32_t partition);
  void TakeReport(rd_kafka_event_t& report);
  void Unload();
  Error RootCause(Error symptom);
  [[nodiscard]] std::optional<Error> ProducerFailure() const;

  const std::size_t room_;
  BufferPool* const buffers_;
  int patience_ms_ = 0;
  std::size_t batch_bytes_ = 0;
  bool transactional_ = false;
  bool in_transaction_ = false;
  std::set<std::string_view> transaction_topics_;
  std::size_t sends_ = 0;  ///< Of the last load: about the number of its partitions.
  /// The partitions written since the last flush, with their bytes if the topic takes only small requests.
  std::map<std::pair<const Topic*, std::int32_t>, std::size_t> unflushed_;
  std::vector<rd_kafka_message_t> batch_;

  std::mutex mutex_;
  std::condition_variable answered_;
  std::list<Load> loads_;
  std::size_t weight_ = 0;
  std::optional<Error> failure_;

  // Last, since librdkafka points into the loads for as long as it lives.
  std::unique_ptr<Client> client_;
  std::unique_ptr<Topics> topics_;
};

}  // namespace levada::kafka
