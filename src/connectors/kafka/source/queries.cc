#include "connectors/kafka/source/queries.h"

#include <chrono>
#include <span>

#include "connectors/kafka/errors.h"
#include "connectors/kafka/source/asking.h"

namespace levada::kafka {
namespace {

std::string TextOf(const rd_kafka_Uuid_t* id) {
  const bool is_none = id == nullptr || (rd_kafka_Uuid_most_significant_bits(id) == 0 &&
                                         rd_kafka_Uuid_least_significant_bits(id) == 0);
  return is_none ? "" : rd_kafka_Uuid_base64str(id);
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
  for (const auto& [id, offset] : offsets)
    rd_kafka_topic_partition_list_add(list.get(), id.topic.c_str(), id.number)->offset = offset;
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
  return Patiently(client.cluster(), [&]() -> Result<std::vector<std::string>> {
    // No stop can cut the listing short, so an outage is waited out before it.
    LEVADA_TRY(AsPassing(client.AwaitBroker()).While("listing the topics at {}", client.cluster().address));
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
  return Patiently(client.cluster(), [&]() -> Result<Survey> {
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
  const std::int64_t sought =
      edge == Edge::kFirst ? RD_KAFKA_OFFSET_SPEC_EARLIEST : RD_KAFKA_OFFSET_SPEC_LATEST;
  Offsets offsets;
  for (const auto& part : InRequests(partitions)) {
    const PartitionList wanted = ListOf(AllAt(part, sought));
    const auto query = [&]() -> Result<Offsets> {
      Offsets found = LEVADA_TRY(AskForOffsets(client, wanted, edge == Edge::kStable));
      for (const PartitionId& id : part) {
        if (!found.contains(id)) return Fail(ErrorKind::kTransient, "no broker gave the offsets of {}", id);
      }
      return found;
    };
    offsets.merge(LEVADA_TRY(Patiently(client.cluster(), query)));
  }
  return offsets;
}

Result<Offsets> ListOffsetsAt(const Client& client, const std::vector<PartitionId>& partitions,
                              std::chrono::milliseconds time) {
  // The ends first, or a message that came between the two answers would be passed over.
  Offsets ends = LEVADA_TRY(ListOffsets(client, partitions, Edge::kEnd));
  Offsets offsets;
  for (const auto& part : InRequests(partitions)) {
    const PartitionList wanted = ListOf(AllAt(part, time.count()));
    const auto query = [&] { return AskForOffsets(client, wanted, false); };
    offsets.merge(LEVADA_TRY(Patiently(client.cluster(), query)));
  }
  offsets.merge(ends);
  return offsets;
}

}  // namespace levada::kafka
