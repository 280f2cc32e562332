#include "connectors/kafka/source/coordinator.h"

#include <array>
#include <span>

#include "connectors/kafka/source/asking.h"
#include "connectors/kafka/source/queries.h"

namespace levada::kafka {
namespace {

Result<Offsets> OffsetsOf(std::span<const rd_kafka_group_result_t*> groups) {
  Offsets offsets;
  for (const rd_kafka_group_result_t* group : groups) {
    if (const rd_kafka_error_t* error = rd_kafka_group_result_error(group)) return ErrorFrom(error);
    const rd_kafka_topic_partition_list_t* list = rd_kafka_group_result_partitions(group);
    if (list == nullptr) continue;
    for (const rd_kafka_topic_partition_t& found : std::span(list->elems, list->cnt)) {
      if (found.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
      if (found.err != RD_KAFKA_RESP_ERR_NO_ERROR) return ErrorOf(found.err);
      if (found.offset >= 0) offsets[{found.topic, found.partition}] = found.offset;
    }
  }
  return offsets;
}

Result<GroupFacts> AskForMembers(const Client& client, const std::string& group) {
  const EventHandle answer = LEVADA_TRY(client.Ask([&](const auto* options, auto* answers) {
    rd_kafka_DescribeConsumerGroups(client.handle(), std::array{group.c_str()}.data(), 1, options, answers);
  }));
  GroupFacts facts;
  for (const auto* found : ItemsOf(rd_kafka_DescribeConsumerGroups_result_groups,
                                   rd_kafka_event_DescribeConsumerGroups_result(answer.get()))) {
    if (const rd_kafka_error_t* error = rd_kafka_ConsumerGroupDescription_error(found)) {
      if (rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND) continue;
      return ErrorFrom(error);
    }
    facts.is_stable = rd_kafka_ConsumerGroupDescription_state(found) == RD_KAFKA_CONSUMER_GROUP_STATE_STABLE;
    for (std::size_t i = 0; i < rd_kafka_ConsumerGroupDescription_member_count(found); ++i) {
      const rd_kafka_MemberDescription_t* member = rd_kafka_ConsumerGroupDescription_member(found, i);
      facts.members.emplace_back(
          rd_kafka_MemberDescription_client_id(member), rd_kafka_MemberDescription_host(member),
          PartitionsIn(rd_kafka_MemberAssignment_partitions(rd_kafka_MemberDescription_assignment(member))));
    }
  }
  return facts;
}

Result<Offsets> AskForGroupOffsets(const Client& client, const std::string& group,
                                   const PartitionList& list) {
  const Owned<rd_kafka_ListConsumerGroupOffsets_t, rd_kafka_ListConsumerGroupOffsets_destroy> wanted(
      rd_kafka_ListConsumerGroupOffsets_new(group.c_str(), list.get()));
  const EventHandle answer = LEVADA_TRY(client.Ask([&](auto* options, auto* answers) {
    std::ignore = Outcome(rd_kafka_AdminOptions_set_require_stable_offsets(options, 1));
    rd_kafka_ListConsumerGroupOffsets(client.handle(), std::array{wanted.get()}.data(), 1, options, answers);
  }));
  return OffsetsOf(ItemsOf(rd_kafka_ListConsumerGroupOffsets_result_groups,
                           rd_kafka_event_ListConsumerGroupOffsets_result(answer.get())));
}

Result<void> AlterGroupOffsets(const Client& client, const std::string& group, const PartitionList& list) {
  const Owned<rd_kafka_AlterConsumerGroupOffsets_t, rd_kafka_AlterConsumerGroupOffsets_destroy> wanted(
      rd_kafka_AlterConsumerGroupOffsets_new(group.c_str(), list.get()));
  const EventHandle answer = LEVADA_TRY(client.Ask([&](const auto* options, auto* answers) {
    rd_kafka_AlterConsumerGroupOffsets(client.handle(), std::array{wanted.get()}.data(), 1, options, answers);
  }));
  LEVADA_TRY(OffsetsOf(ItemsOf(rd_kafka_AlterConsumerGroupOffsets_result_groups,
                               rd_kafka_event_AlterConsumerGroupOffsets_result(answer.get()))));
  return {};
}

}  // namespace

Result<std::unique_ptr<Client>> ConnectForGroup(const Cluster& cluster, const std::string& group,
                                                const Properties& overrides) {
  return Client::Connect(RD_KAFKA_CONSUMER, cluster,
                         overrides.With({{"group.id", group}, {"enable.auto.commit", "false"}}));
}

Result<Coordinator> Coordinator::Connect(const Cluster& cluster, const std::string& group) {
  std::unique_ptr<Client> client = LEVADA_TRY(ConnectForGroup(cluster, group));
  return Coordinator(group, std::move(client));
}

/// Each try after a fault has a new client, since librdkafka would keep asking a coordinator that has moved.
template <typename Query>
auto Coordinator::Follow(const Query& query) {
  return Patiently(cluster_, [&]() -> decltype(query(*client_)) {
    if (!client_) client_ = LEVADA_TRY(AsPassing(ConnectForGroup(cluster_, group_)));
    auto answer = query(*client_);
    if (FailedWith(answer, ErrorKind::kTransient)) client_.reset();
    return answer;
  });
}

Result<GroupFacts> Coordinator::Describe() {
  return Follow([this](const Client& client) { return AskForMembers(client, group_); })
      .While("looking up the group {}", group_);
}

Result<Offsets> Coordinator::ReadOffsets(const std::vector<PartitionId>& partitions) {
  Offsets offsets;
  for (const auto& part : InRequests(partitions)) {
    const PartitionList list = ListOf(AllAt(part, RD_KAFKA_OFFSET_INVALID));
    const auto query = [&](const Client& client) { return AskForGroupOffsets(client, group_, list); };
    offsets.merge(LEVADA_TRY(Follow(query).While("reading the offsets of the group {}", group_)));
  }
  return offsets;
}

Result<void> Coordinator::WriteOffsets(const Offsets& offsets) {
  for (const auto& part : InRequests(offsets)) {
    const PartitionList list = ListOf(Offsets(std::from_range, part));
    LEVADA_TRY(Follow([&](const Client& client) { return AlterGroupOffsets(client, group_, list); }));
  }
  return {};
}

}  // namespace levada::kafka
