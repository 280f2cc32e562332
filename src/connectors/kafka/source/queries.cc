#include "connectors/kafka/source/queries.h"

#include <array>
#include <chrono>
#include <span>
#include <thread>

#include "connectors/kafka/errors.h"

namespace levada::kafka {
namespace {

constexpr std::chrono::milliseconds kAskAgainAfter{50};

template <typename Query>
auto Patiently(const Client& client, const Query& query) -> decltype(query()) {
  const auto deadline = std::chrono::steady_clock::now() + client.cluster().timeout;
  while (true) {
    auto answer = query();
    if (answer || answer.error().kind() != ErrorKind::kTransient) return answer;
    if (std::chrono::steady_clock::now() > deadline) return answer;
    std::this_thread::sleep_for(kAskAgainAfter);
  }
}

/// The items of a result, from the function of librdkafka that gives them and their count.
template <typename Item, typename Whole>
std::span<Item> ItemsOf(Item* (*get)(const Whole*, std::size_t*), const Whole* whole) {
  std::size_t count = 0;
  Item* items = get(whole, &count);
  return {items, count};
}

void Add(const PartitionList& list, const PartitionId& id, std::int64_t offset) {
  rd_kafka_topic_partition_list_add(list.get(), id.topic.c_str(), id.number)->offset = offset;
}

PartitionList ListOf(const std::vector<PartitionId>& partitions, std::int64_t offset) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(partitions.size())));
  for (const PartitionId& id : partitions) Add(list, id, offset);
  return list;
}

/// For an error that stays its owner's.
Error ErrorFrom(const rd_kafka_error_t* error) {
  return ErrorOf(rd_kafka_error_code(error), rd_kafka_error_string(error));
}

std::string TextOf(const rd_kafka_Uuid_t* id) {
  const bool is_none = id == nullptr || (rd_kafka_Uuid_most_significant_bits(id) == 0 &&
                                         rd_kafka_Uuid_least_significant_bits(id) == 0);
  return is_none ? "" : rd_kafka_Uuid_base64str(id);
}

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

/// Leaves out the partitions that have no such offset.
Result<Offsets> AskForOffsets(const Client& client, const PartitionList& wanted, bool committed_only) {
  const auto send = [&](auto* options, auto* answers) {
    std::ignore = Outcome(rd_kafka_AdminOptions_set_isolation_level(
        options, committed_only ? RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED
                                : RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED));
    rd_kafka_ListOffsets(client.handle(), wanted.get(), options, answers);
  };
  const EventHandle answer = LEVADA_TRY(client.Ask(send).While("finding the partitions' offsets"));
  Offsets offsets;
  for (const auto* info :
       ItemsOf(rd_kafka_ListOffsets_result_infos, rd_kafka_event_ListOffsets_result(answer.get()))) {
    const rd_kafka_topic_partition_t& found = *rd_kafka_ListOffsetsResultInfo_topic_partition(info);
    const PartitionId id{found.topic, found.partition};
    if (found.err != RD_KAFKA_RESP_ERR_NO_ERROR)
      return ErrorOf(found.err).While("finding the offsets of {}", id);
    if (found.offset >= 0) offsets[id] = found.offset;
  }
  return offsets;
}

}  // namespace

PartitionList ListOf(const Offsets& offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [id, offset] : offsets) Add(list, id, offset);
  return list;
}

std::set<PartitionId> PartitionsIn(const rd_kafka_topic_partition_list_t* list) {
  std::set<PartitionId> partitions;
  if (list == nullptr) return partitions;
  for (const rd_kafka_topic_partition_t& item : std::span(list->elems, list->cnt))
    partitions.emplace(item.topic, item.partition);
  return partitions;
}

Result<std::vector<std::string>> ListTopics(const Client& client) {
  return Patiently(client, [&]() -> Result<std::vector<std::string>> {
    const rd_kafka_metadata_t* answer = nullptr;
    const auto code = rd_kafka_metadata(client.handle(), 1, nullptr, &answer, client.cluster().timeout_ms());
    const MetadataHandle metadata(answer);
    if (!metadata) return ErrorOf(code).While("listing the topics at {}", client.cluster().address);
    std::vector<std::string> names;
    for (const auto& topic : std::span(metadata->topics, metadata->topic_cnt))
      names.emplace_back(topic.topic);
    return names;
  });
}

Result<Survey> DescribeTopics(const Client& client, const std::vector<std::string>& names) {
  if (names.empty()) return Survey();
  std::vector<const char*> pointers;
  pointers.reserve(names.size());
  for (const std::string& name : names) pointers.push_back(name.c_str());
  const Owned<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> wanted(
      rd_kafka_TopicCollection_of_topic_names(pointers.data(), pointers.size()));
  const auto send = [&](const auto* options, auto* answers) {
    rd_kafka_DescribeTopics(client.handle(), wanted.get(), options, answers);
  };
  return Patiently(client, [&]() -> Result<Survey> {
    const EventHandle answer =
        LEVADA_TRY(client.Ask(send).While("looking up the topics at {}", client.cluster().address));
    Survey survey;
    for (const auto* topic :
         ItemsOf(rd_kafka_DescribeTopics_result_topics, rd_kafka_event_DescribeTopics_result(answer.get()))) {
      const char* name = rd_kafka_TopicDescription_name(topic);
      if (const rd_kafka_error_t* error = rd_kafka_TopicDescription_error(topic)) {
        if (rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) continue;
        return ErrorFrom(error).While("looking up the topic {}", name);
      }
      survey[name] = {TextOf(rd_kafka_TopicDescription_topic_id(topic)),
                      static_cast<std::int32_t>(ItemsOf(rd_kafka_TopicDescription_partitions, topic).size())};
    }
    return survey;
  });
}

Result<Offsets> ListOffsets(const Client& client, const std::vector<PartitionId>& partitions, Edge edge) {
  if (partitions.empty()) return Offsets();
  const PartitionList wanted =
      ListOf(partitions, edge == Edge::kFirst ? RD_KAFKA_OFFSET_SPEC_EARLIEST : RD_KAFKA_OFFSET_SPEC_LATEST);
  return Patiently(client, [&]() -> Result<Offsets> {
    Offsets offsets = LEVADA_TRY(AskForOffsets(client, wanted, edge == Edge::kStable));
    for (const PartitionId& id : partitions) {
      if (!offsets.contains(id)) return Fail(ErrorKind::kTransient, "no broker gave the offsets of {}", id);
    }
    return offsets;
  });
}

Result<Offsets> ListOffsetsAt(const Client& client, const std::vector<PartitionId>& partitions,
                              std::chrono::milliseconds time) {
  // The ends first, or a message that came between the two answers would be passed over.
  Offsets ends = LEVADA_TRY(ListOffsets(client, partitions, Edge::kEnd));
  const PartitionList wanted = ListOf(partitions, time.count());
  Offsets offsets = LEVADA_TRY(Patiently(client, [&] { return AskForOffsets(client, wanted, false); }));
  offsets.merge(ends);
  return offsets;
}

Result<std::unique_ptr<Client>> ConnectForGroup(const Cluster& cluster, const std::string& group,
                                                const Properties& overrides) {
  return Client::Connect(RD_KAFKA_CONSUMER, cluster,
                         overrides.With({{"group.id", group}, {"enable.auto.commit", "false"}}));
}

Result<GroupFacts> DescribeGroup(const Client& client, const std::string& group) {
  const auto send = [&](const auto* options, auto* answers) {
    rd_kafka_DescribeConsumerGroups(client.handle(), std::array{group.c_str()}.data(), 1, options, answers);
  };
  const auto query = [&]() -> Result<GroupFacts> {
    const EventHandle answer = LEVADA_TRY(client.Ask(send));
    GroupFacts facts;
    for (const auto* found : ItemsOf(rd_kafka_DescribeConsumerGroups_result_groups,
                                     rd_kafka_event_DescribeConsumerGroups_result(answer.get()))) {
      if (const rd_kafka_error_t* error = rd_kafka_ConsumerGroupDescription_error(found)) {
        if (rd_kafka_error_code(error) == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND) continue;
        return ErrorFrom(error);
      }
      facts.is_stable =
          rd_kafka_ConsumerGroupDescription_state(found) == RD_KAFKA_CONSUMER_GROUP_STATE_STABLE;
      for (std::size_t i = 0; i < rd_kafka_ConsumerGroupDescription_member_count(found); ++i) {
        const rd_kafka_MemberDescription_t* member = rd_kafka_ConsumerGroupDescription_member(found, i);
        facts.members.emplace_back(
            rd_kafka_MemberDescription_client_id(member), rd_kafka_MemberDescription_host(member),
            PartitionsIn(
                rd_kafka_MemberAssignment_partitions(rd_kafka_MemberDescription_assignment(member))));
      }
    }
    return facts;
  };
  return Patiently(client, query).While("looking up the group {}", group);
}

Result<Offsets> ReadGroupOffsets(const Cluster& cluster, const std::string& group,
                                 const std::vector<PartitionId>& partitions) {
  if (partitions.empty()) return Offsets();
  const std::unique_ptr<Client> connected = LEVADA_TRY(ConnectForGroup(cluster, group));
  const Client& client = *connected;
  const Owned<rd_kafka_ListConsumerGroupOffsets_t, rd_kafka_ListConsumerGroupOffsets_destroy> wanted(
      rd_kafka_ListConsumerGroupOffsets_new(group.c_str(),
                                            ListOf(partitions, RD_KAFKA_OFFSET_INVALID).get()));
  const auto send = [&](auto* options, auto* answers) {
    std::ignore = Outcome(rd_kafka_AdminOptions_set_require_stable_offsets(options, 1));
    rd_kafka_ListConsumerGroupOffsets(client.handle(), std::array{wanted.get()}.data(), 1, options, answers);
  };
  const auto query = [&]() -> Result<Offsets> {
    const EventHandle answer = LEVADA_TRY(client.Ask(send));
    return OffsetsOf(ItemsOf(rd_kafka_ListConsumerGroupOffsets_result_groups,
                             rd_kafka_event_ListConsumerGroupOffsets_result(answer.get())));
  };
  return Patiently(client, query).While("reading the offsets of the group {}", group);
}

Result<void> WriteGroupOffsets(const Client& client, const std::string& group, const Offsets& offsets) {
  if (offsets.empty()) return {};
  const PartitionList list = ListOf(offsets);
  const Owned<rd_kafka_AlterConsumerGroupOffsets_t, rd_kafka_AlterConsumerGroupOffsets_destroy> wanted(
      rd_kafka_AlterConsumerGroupOffsets_new(group.c_str(), list.get()));
  const auto send = [&](const auto* options, auto* answers) {
    rd_kafka_AlterConsumerGroupOffsets(client.handle(), std::array{wanted.get()}.data(), 1, options, answers);
  };
  return Patiently(client, [&]() -> Result<void> {
    const EventHandle answer = LEVADA_TRY(client.Ask(send));
    LEVADA_TRY(OffsetsOf(ItemsOf(rd_kafka_AlterConsumerGroupOffsets_result_groups,
                                 rd_kafka_event_AlterConsumerGroupOffsets_result(answer.get()))));
    return {};
  });
}

}  // namespace levada::kafka
