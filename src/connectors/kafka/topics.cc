#include "connectors/kafka/topics.h"

#include <array>
#include <chrono>
#include <span>
#include <thread>
#include <utility>

#include "base/log.h"
#include "base/strings.h"
#include "connectors/kafka/errors.h"

namespace levada::kafka {
namespace {

constexpr std::chrono::milliseconds kAskAgainAfter{10};

/// 0 if the topic is not there, or not yet.
Result<std::int32_t> CountPartitions(const Client& client, const Topic& topic) {
  const rd_kafka_metadata_t* answer = nullptr;
  rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__TIMED_OUT;
  LEVADA_TRY(client.WaitInSteps(client.cluster().timeout_ms(), kLongestWaitMs, [&](int ms) {
    code = rd_kafka_metadata(client.handle(), 0, topic.handle.get(), &answer, ms);
    return answer != nullptr;
  }));
  const MetadataHandle metadata(answer);
  if (!metadata) return ErrorOf(code);
  if (metadata->topic_cnt == 0) return 0;
  const rd_kafka_metadata_topic_t& found = metadata->topics[0];
  if (found.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
      found.err == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE) {
    return 0;
  }
  if (found.err != RD_KAFKA_RESP_ERR_NO_ERROR) return ErrorOf(found.err);
  return found.partition_cnt;
}

/// Returns false if the broker that was asked has not heard of the topic yet.
Result<bool> ReadSettings(const Client& client, Topic& topic) {
  const Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> wanted(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.name.c_str()));
  const EventHandle answer = LEVADA_TRY(client.Ask([&](const auto* options, auto* answers) {
    rd_kafka_DescribeConfigs(client.handle(), std::array{wanted.get()}.data(), 1, options, answers);
  }));
  std::size_t count = 0;
  const auto** resources =
      rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(answer.get()), &count);
  if (count == 0) return false;
  const rd_kafka_resp_err_t code = rd_kafka_ConfigResource_error(resources[0]);
  if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) return false;
  if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) return true;
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return ErrorOf(code);

  const auto** entries = rd_kafka_ConfigResource_configs(resources[0], &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    const std::string_view name = rd_kafka_ConfigEntry_name(entry);
    const char* value = rd_kafka_ConfigEntry_value(entry);
    if (value == nullptr) continue;
    if (name == "cleanup.policy") topic.cleanup_policy = value;
    if (name == "max.message.bytes") topic.max_message_bytes = ParseNumber<std::size_t>(value);
  }
  return true;
}

Result<void> Create(const Client& client, const std::string& name, const TopicShape& shape,
                    bool only_checks) {
  std::array<char, 512> reason{};
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> wanted(
      rd_kafka_NewTopic_new(name.c_str(), static_cast<int>(shape.partitions),
                            static_cast<int>(shape.replication_factor), reason.data(), reason.size()));
  if (!wanted) return Fail(ErrorKind::kConfig, "{}", reason.data());
  for (const auto& [key, value] : shape.config)
    rd_kafka_NewTopic_set_config(wanted.get(), key.c_str(), value.c_str());
  const EventHandle answer = LEVADA_TRY(client.Ask([&](auto* options, auto* answers) {
    rd_kafka_AdminOptions_set_validate_only(options, only_checks ? 1 : 0, nullptr, 0);
    rd_kafka_CreateTopics(client.handle(), std::array{wanted.get()}.data(), 1, options, answers);
  }));

  std::size_t count = 0;
  const auto** results =
      rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(answer.get()), &count);
  for (const rd_kafka_topic_result_t* result : std::span(results, count)) {
    const rd_kafka_resp_err_t code = rd_kafka_topic_result_error(result);
    if (code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) continue;
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
      const char* detail = rd_kafka_topic_result_error_string(result);
      return ErrorOf(code, detail == nullptr ? "" : detail);
    }
    if (!only_checks) log::Info("created the topic {}", name);
  }
  return {};
}

}  // namespace

std::int32_t Topic::PartitionOf(std::string_view key) const {
  if (partitions == 1) return 0;
  return rd_kafka_msg_partitioner_murmur2(handle.get(), key.data(), key.size(), partitions, nullptr, nullptr);
}

Result<std::int32_t> Topic::Checked(std::int64_t partition) const {
  if (partition >= 0 && partition < partitions) return static_cast<std::int32_t>(partition);
  return Fail(ErrorKind::kConfig, "the topic {} has no partition {}: its last is {}", name, partition,
              partitions - 1)
      .Hint("add partitions to it; the sink's `partitions` says how many a new topic gets");
}

const Topic* Topics::Known(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto known = known_.find(name);
  return known == known_.end() ? nullptr : &known->second;
}

Result<const Topic*> Topics::Find(const std::string& name) {
  if (const Topic* known = Known(name)) return known;
  Topic topic{.name = name, .handle = LEVADA_TRY(client_.OpenTopic(name))};
  topic.partitions = LEVADA_TRY(CountPartitions(client_, topic).While("looking up the topic {}", name));
  if (topic.partitions == 0) return nullptr;
  if (!LEVADA_TRY(ReadSettings(client_, topic).While("reading the settings of the topic {}", name)))
    return nullptr;
  // If another thread was quicker, its answer stands, so that all agree on the partitions.
  const std::scoped_lock lock(mutex_);
  return &known_.try_emplace(name, std::move(topic)).first->second;
}

Result<const Topic*> Topics::FindOrCreate(const std::string& name, const TopicShape& shape) {
  if (const Topic* topic = LEVADA_TRY(Find(name))) return topic;
  LEVADA_TRY(Create(client_, name, shape, /*only_checks=*/false).While("creating the topic {}", name));
  // The brokers learn of a topic a little after it is created.
  const auto deadline = std::chrono::steady_clock::now() + client_.cluster().timeout;
  while (std::chrono::steady_clock::now() < deadline) {
    if (const Topic* topic = LEVADA_TRY(Find(name))) return topic;
    std::this_thread::sleep_for(kAskAgainAfter);
  }
  return Fail(ErrorKind::kTransient, "the topic {} was created, but the brokers do not show it", name);
}

Result<void> Topics::CheckCreatable(const std::string& name, const TopicShape& shape) const {
  return Create(client_, name, shape, /*only_checks=*/true).While("it does not exist, and cannot be created");
}

}  // namespace levada::kafka
