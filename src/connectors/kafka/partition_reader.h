#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/kafka/client.h"

namespace levada::kafka {

enum class Isolation : std::uint8_t { kCommitted, kUncommitted };

/// Reads one partition. It joins no consumer group.
class PartitionReader {
 public:
  /// Is given a record's key, and its value unless it is a tombstone.
  using Visitor = std::function<void(std::string_view key, std::optional<std::string_view> value)>;

  static Result<std::unique_ptr<PartitionReader>> Open(const Cluster& cluster, const std::string& topic,
                                                       std::int32_t partition, Isolation isolation,
                                                       std::int64_t from = RD_KAFKA_OFFSET_BEGINNING);

  PartitionReader(const PartitionReader&) = delete;
  PartitionReader& operator=(const PartitionReader&) = delete;
  ~PartitionReader();

  /// Visits the unread records before the offset `end`, and perhaps one more. Returns false if nothing came
  /// for the time of `patience`, as when an open transaction holds up a reader of committed records.
  Result<bool> ReadTo(std::int64_t end, const Visitor& visit, std::chrono::milliseconds patience);

 private:
  PartitionReader(std::unique_ptr<Client> client, TopicHandle topic, std::int32_t partition)
      : client_(std::move(client)), topic_(std::move(topic)), partition_(partition) {}

  const std::unique_ptr<Client> client_;
  const TopicHandle topic_;
  const std::int32_t partition_;
  std::int64_t next_offset_ = 0;
};

}  // namespace levada::kafka
