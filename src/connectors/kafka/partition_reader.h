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

/// Reads one partition from its start. It joins no consumer group.
class PartitionReader {
 public:
  /// Is given a record's key, and its value unless it is a tombstone.
  using Visitor = std::function<void(std::string_view key, std::optional<std::string_view> value)>;

  static Result<std::unique_ptr<PartitionReader>> Open(const Cluster& cluster, const std::string& topic,
                                                       std::int32_t partition, Isolation isolation);

  PartitionReader(const PartitionReader&) = delete;
  PartitionReader& operator=(const PartitionReader&) = delete;
  ~PartitionReader();

  /// Visits the unread records before the offset `end`, and perhaps one more. Returns false if nothing came
  /// for the cluster's timeout, as when an open transaction holds up a reader of committed records.
  Result<bool> ReadTo(std::int64_t end, const Visitor& visit);

 private:
  PartitionReader(std::unique_ptr<Client> client, TopicHandle topic, std::int32_t partition)
      : client_(std::move(client)), topic_(std::move(topic)), partition_(partition) {}

  const std::unique_ptr<Client> client_;
  const TopicHandle topic_;
  const std::int32_t partition_;
  std::int64_t next_offset_ = 0;
};

}  // namespace levada::kafka
