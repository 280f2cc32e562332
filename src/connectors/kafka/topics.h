#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "connectors/kafka/client.h"

namespace levada::kafka {

/// A topic as it was when first looked up.
struct Topic {
  /// The partition in which Java's producer puts `key`.
  [[nodiscard]] std::int32_t PartitionOf(std::string_view key) const;

  /// `partition`, if the topic has it.
  Result<std::int32_t> Checked(std::int64_t partition) const;

  /// The most uncompressed bytes that a request is sure to be taken with. Compression can add a few.
  [[nodiscard]] std::size_t sure_request_bytes() const {
    constexpr std::size_t kBytesPerAddedByte = 200;
    return max_message_bytes ? *max_message_bytes - (*max_message_bytes / kBytesPerAddedByte) : SIZE_MAX;
  }

  std::string name;
  TopicHandle handle;
  std::int32_t partitions = 0;
  std::string cleanup_policy;  ///< Empty, like the next, if the account may not see the topic's settings.
  std::optional<std::size_t> max_message_bytes;
};

/// What a topic is created with.
struct TopicShape {
  static constexpr std::int64_t kBrokersChoice = -1;

  std::int64_t partitions = kBrokersChoice;
  std::int64_t replication_factor = kBrokersChoice;
  std::map<std::string, std::string> config;
};

/// The topics that one client has asked for. Safe to call from any thread.
class Topics {
 public:
  /// `client` must outlive this object, and this object the topics that it gives.
  explicit Topics(const Client& client) : client_(client) {}

  /// Null unless the topic was found before. Asks no broker.
  [[nodiscard]] const Topic* Known(const std::string& name) const;

  /// Null if there is no such topic.
  Result<const Topic*> Find(const std::string& name);

  Result<const Topic*> FindOrCreate(const std::string& name, const TopicShape& shape);

  /// Has the brokers say whether they would create it, and creates nothing.
  Result<void> CheckCreatable(const std::string& name, const TopicShape& shape) const;

 private:
  const Client& client_;
  mutable std::mutex mutex_;
  std::map<std::string, Topic> known_;
};

}  // namespace levada::kafka
