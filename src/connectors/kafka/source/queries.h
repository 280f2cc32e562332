#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/kafka/client.h"
#include "connectors/kafka/source/positions.h"

/// What a source asks of the brokers, beside messages. Each call tries again through passing
/// faults, such as a leader's election, for the cluster's timeout.
namespace levada::kafka {

struct TopicFacts {
  std::string id;  ///< Changes if the topic is deleted and created again. Empty if the brokers give none.
  std::int32_t partitions = 0;

  bool operator==(const TopicFacts&) const = default;
};

using Survey = std::map<std::string, TopicFacts>;

struct GroupFacts {
  struct Member {
    std::string client_id;
    std::string host;
    std::set<PartitionId> partitions;
  };

  bool is_stable = false;  ///< If not, the brokers do not say who has which partitions.
  std::vector<Member> members;
};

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

/// A client that may ask about `group`, and has not joined it. librdkafka crashes if any other is told that
/// the coordinator has moved or is not ready.
Result<std::unique_ptr<Client>> ConnectForGroup(const Cluster& cluster, const std::string& group,
                                                const Properties& overrides = {});

/// `client` is from ConnectForGroup. A group that does not exist has no members.
Result<GroupFacts> DescribeGroup(const Client& client, const std::string& group);

/// An offset for each of `partitions` that has one in `group`.
Result<Offsets> ReadGroupOffsets(const Cluster& cluster, const std::string& group,
                                 const std::vector<PartitionId>& partitions);

/// Leaves out the partitions that no longer exist. Fails while the group has members.
Result<void> WriteGroupOffsets(const Client& client, const std::string& group, const Offsets& offsets);

}  // namespace levada::kafka
