#include "connectors/kafka/source/consumer.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "connectors/kafka/errors.h"

namespace levada::kafka {
namespace {

constexpr std::size_t kBatchBytes = 512 << 10;
constexpr std::size_t kBatchMessages = 4096;
constexpr std::size_t kMessagesPerCall = 128;

/// For each round trip, compressed. More would cost memory, and gain only on a slow link. A larger message is
/// fetched all the same.
constexpr std::size_t kFetchBytes = 2 << 20;
constexpr std::size_t kMostAhead = 8 << 20;

/// About what librdkafka allocates for each message that it holds.
constexpr std::size_t kBookkeepingPerMessage = 400;

}  // namespace

Result<std::shared_ptr<Consumer>> Consumer::Connect(const Cluster& cluster, std::size_t room,
                                                    std::chrono::milliseconds fetch_wait) {
  room = std::clamp(room, kFetchBytes, kMostAhead);
  const std::size_t message_bytes = LEVADA_TRY(cluster.properties.GetNumber("message.max.bytes"));
  const Properties defaults{
      {"check.crcs", "true"},
      {"fetch.max.bytes", std::to_string(std::max(kFetchBytes, message_bytes))},
      {"fetch.wait.max.ms", std::to_string(fetch_wait.count())},
      {"fetch.queue.backoff.ms", "5"},
      {"queued.max.messages.kbytes", std::to_string(room >> 10)},
      {"queued.min.messages", std::to_string(room / kBookkeepingPerMessage)},
  };
  const Properties fixed{
      {"auto.offset.reset", "error"},
      {"auto.commit.enable", "false"},
      {"enable.auto.offset.store", "false"},
      // The last offsets may be those of transaction markers, which no message would show to be passed.
      {"enable.partition.eof", "true"},
  };
  return std::make_shared<Consumer>(
      LEVADA_TRY(Client::Connect(RD_KAFKA_CONSUMER, cluster, defaults.With(cluster.properties).With(fixed))));
}

Consumer::Consumer(std::unique_ptr<Client> client)
    : client_(std::move(client)), queue_(rd_kafka_queue_new(client_->handle())) {}

Result<void> Consumer::Start(const PartitionId& id, std::int64_t offset) {
  TopicHandle& topic = topics_[id.topic];
  if (!topic) topic = LEVADA_TRY(client_->OpenTopic(id.topic));
  if (rd_kafka_consume_start_queue(topic.get(), id.number, offset, queue_.get()) != 0) {
    return ErrorOf(rd_kafka_last_error()).While("starting to read {}", id);
  }
  started_.insert(id);
  return {};
}

void Consumer::Stop(const PartitionId& id) {
  const auto stopped = started_.extract(id);
  if (stopped) rd_kafka_consume_stop(topics_.at(stopped.value().topic).get(), stopped.value().number);
}

void Consumer::StopAll() {
  while (!started_.empty()) Stop(*started_.begin());
}

std::int64_t Consumer::LastSeenEnd(const PartitionId& id) const {
  std::int64_t first = 0;
  std::int64_t end = 0;
  rd_kafka_get_watermark_offsets(client_->handle(), id.topic.c_str(), id.number, &first, &end);
  return std::max<std::int64_t>(end, 0);
}

std::vector<MessageHandle> Consumer::Take(std::chrono::milliseconds wait) {
  std::vector<MessageHandle> messages;
  std::array<rd_kafka_message_t*, kMessagesPerCall> taken{};
  for (std::size_t bytes = 0; bytes < kBatchBytes && messages.size() < kBatchMessages;) {
    // The call would wait for as many as it is asked for.
    const bool waits = messages.empty();
    const auto count = rd_kafka_consume_batch_queue(queue_.get(), waits ? static_cast<int>(wait.count()) : 0,
                                                    taken.data(), waits ? 1 : taken.size());
    if (count <= 0) break;
    for (rd_kafka_message_t* message : std::span(taken).first(count)) {
      bytes += message->len + message->key_len;
      messages.emplace_back(message);
    }
  }
  return messages;
}

}  // namespace levada::kafka
