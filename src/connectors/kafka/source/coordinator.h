#pragma once

#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "connectors/kafka/client.h"
#include "connectors/kafka/source/positions.h"

namespace levada::kafka {

struct GroupFacts {
  struct Member {
    std::string client_id;
    std::string host;
    std::set<PartitionId> partitions;
  };

  bool is_stable = false;  ///< If not, the brokers do not say who has which partitions.
  std::vector<Member> members;
};

/// A client that may ask about `group`, and has not joined it. librdkafka crashes if any other is told that
/// the coordinator has moved or is not ready.
Result<std::unique_ptr<Client>> ConnectForGroup(const Cluster& cluster, const std::string& group,
                                                const Properties& overrides = {});

/// The broker that keeps one group, wherever that moves. Each call tries again through passing faults for the
/// cluster's timeout. For one thread at a time.
class Coordinator {
 public:
  static Result<Coordinator> Connect(const Cluster& cluster, const std::string& group);

  /// A group that does not exist has no members.
  Result<GroupFacts> Describe();

  /// An offset for each of `partitions` that has one in the group.
  Result<Offsets> ReadOffsets(const std::vector<PartitionId>& partitions);

  /// Leaves out the partitions that no longer exist. Fails while the group has members. After a failure,
  /// some may be written.
  Result<void> WriteOffsets(const Offsets& offsets);

 private:
  Coordinator(std::string group, std::unique_ptr<Client> client)
      : cluster_(client->cluster()), group_(std::move(group)), client_(std::move(client)) {}

  template <typename Query>
  auto Follow(const Query& query);

  Cluster cluster_;
  std::string group_;
  std::unique_ptr<Client> client_;  ///< Null after a passing fault.
};

}  // namespace levada::kafka
