#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "model/checkpoint.h"

namespace levada::kafka {

struct PartitionId {
  std::string topic;
  std::int32_t number = 0;

  auto operator<=>(const PartitionId&) const = default;
};

/// "topic/number", which names a partition in messages, in dead letters and in a checkpoint.
std::string format_as(const PartitionId& id);

/// The reverse. Nothing if `name` is not of that form.
std::optional<PartitionId> PartitionNamed(std::string_view name);

struct Position {
  std::int64_t offset = 0;  ///< The next to read.
  std::string topic_id;     ///< Empty if the brokers give topics none, as before Kafka 2.8.

  bool operator==(const Position&) const = default;
};

using Positions = std::map<PartitionId, Position>;
using Offsets = std::map<PartitionId, std::int64_t>;

/// One split for each partition, and if all are of one topic, HoodieStreamer's text. docs/kafka.md describes
/// them.
Checkpoint ToCheckpoint(const Positions& positions);
Result<Positions> PositionsOf(const Checkpoint& checkpoint);

/// The error for messages that Kafka no longer has, for the reason `why`.
Error PositionLost(std::string why);

}  // namespace levada::kafka
