#include "connectors/kafka/partition_reader.h"

#include <utility>

#include "connectors/kafka/errors.h"

namespace levada::kafka {

Result<std::unique_ptr<PartitionReader>> PartitionReader::Open(const Cluster& cluster,
                                                               const std::string& topic,
                                                               std::int32_t partition, Isolation isolation,
                                                               std::int64_t from) {
  const Properties properties{
      {"isolation.level", isolation == Isolation::kCommitted ? "read_committed" : "read_uncommitted"},
      {"auto.offset.reset", "earliest"},
      {"auto.commit.enable", "false"},
      // The last offsets may be those of transaction markers, which no record would show to be passed.
      {"enable.partition.eof", "true"},
      {"fetch.wait.max.ms", "100"},
      {"fetch.queue.backoff.ms", "10"},
      {"queued.max.messages.kbytes", "4096"},
  };
  std::unique_ptr<Client> client = LEVADA_TRY(Client::Connect(RD_KAFKA_CONSUMER, cluster, properties));
  TopicHandle handle = LEVADA_TRY(client->OpenTopic(topic));
  if (rd_kafka_consume_start(handle.get(), partition, from) != 0) {
    return ErrorOf(rd_kafka_last_error());
  }
  return std::unique_ptr<PartitionReader>(
      new PartitionReader(std::move(client), std::move(handle), partition));
}

PartitionReader::~PartitionReader() { rd_kafka_consume_stop(topic_.get(), partition_); }

Result<bool> PartitionReader::ReadTo(std::int64_t end, const Visitor& visit,
                                     std::chrono::milliseconds patience) {
  while (next_offset_ < end) {
    MessageHandle record;
    LEVADA_TRY(client_->WaitInSteps(static_cast<int>(patience.count()), kResumedWaitMs, [&](int ms) {
      record.reset(rd_kafka_consume(topic_.get(), partition_, ms));
      return record != nullptr;
    }));
    if (!record) return false;
    if (record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      next_offset_ = record->offset;
    } else if (record->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      return ErrorOf(record->err);
    } else {
      std::optional<std::string_view> value;
      if (record->payload != nullptr) value.emplace(static_cast<const char*>(record->payload), record->len);
      visit({static_cast<const char*>(record->key), record->key_len}, value);
      next_offset_ = record->offset + 1;
    }
  }
  return true;
}

}  // namespace levada::kafka
