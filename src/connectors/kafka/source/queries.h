#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/kafka/client.h"
#include "connectors/kafka/source/positions.h"

/// What a source asks of the brokers, beside messages and groups. Each call tries again through passing
/// faults, such as a leader's election, for the cluster's timeout.
namespace levada::kafka {

struct TopicFacts {
  std::string id;  ///< Changes if the topic is deleted and created again. Empty if the brokers give none.
  std::int32_t partitions = 0;

  bool operator==(const TopicFacts&) const = default;
};

using Survey = std::map<std::string, TopicFacts>;

PartitionList ListOf(const Offsets& offsets);

/// `list` may be null.
std::set<PartitionId> PartitionsIn(const rd_kafka_topic_partition_list_t* list);

/// All that the account may see.
Result<std::vector<std::string>> ListTopics(const Client& client);

/// Those of `names` that exist.
Result<Survey> DescribeTopics(const Client& client, const std::vector<std::string>& names);

enum class Edge : std::uint8_t {
  kFirst,
  kStable,  ///< The start of the first open transaction, or else the end.
  kEnd,
};

/// An offset for each of `partitions`.
Result<Offsets> ListOffsets(const Client& client, const std::vector<PartitionId>& partitions, Edge edge);

/// For each of `partitions`, that of the first message at or after a time since 1970, or else its end.
Result<Offsets> ListOffsetsAt(const Client& client, const std::vector<PartitionId>& partitions,
                              std::chrono::milliseconds time);

}  // namespace levada::kafka
