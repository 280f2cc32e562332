#include "connectors/kafka/sink_inspector.h"

#include <utility>

#include "connectors/kafka/checkpoint_log.h"
#include "connectors/kafka/checkpoint_topic.h"

namespace levada::kafka {
namespace {

Result<std::string> CheckTopic(Topics& topics, const std::string& name, const TopicShape& shape) {
  if (const Topic* topic = LEVADA_TRY(topics.Find(name)))
    return fmt::format("{} has {} partition{}", name, topic->partitions, topic->partitions == 1 ? "" : "s");
  LEVADA_TRY(topics.CheckCreatable(name, shape).While("the topic {}", name));
  return fmt::format("{} will be created", name);
}

/// It tries no transaction, since to start one is to fence the pipeline.
class KafkaSinkInspector final : public SinkInspector {
 public:
  explicit KafkaSinkInspector(const SinkSettings& settings) : settings_(settings) {}

  std::vector<Finding> Check() override {
    const Result<std::unique_ptr<Client>> client = Client::Connect(RD_KAFKA_PRODUCER, settings_.cluster, {});
    if (!client) return {{"connection", client.error()}};
    Topics topics(**client);
    std::vector<Finding> findings{{"connection", settings_.cluster.address},
                                  {"checkpoint topic", CheckCheckpointTopic(topics)}};
    if (!settings_.only_topic.empty())
      findings.emplace_back("topic", CheckTopic(topics, settings_.only_topic, settings_.topic_shape));
    return findings;
  }

  Result<std::optional<Checkpoint>> Peek() override {
    const auto own = LEVADA_TRY(PeekCheckpoints(settings_, group::Look::kGentle)).extract(group::kOwnSeat);
    if (!own) return std::nullopt;
    return LEVADA_TRY(std::move(own.mapped()));
  }

 private:
  Result<std::string> CheckCheckpointTopic(Topics& topics) const {
    const std::string& name = settings_.checkpoint_topic;
    const Topic* topic = LEVADA_TRY(topics.Find(name));
    if (topic == nullptr) return CheckTopic(topics, name, CheckpointTopic::ShapeFor(settings_));
    LEVADA_TRY(CheckpointTopic::CheckFit(*topic));
    return fmt::format("{} {}", name, topic->cleanup_policy.empty() ? "exists" : "is compacted");
  }

  const SinkSettings& settings_;
};

}  // namespace

std::unique_ptr<SinkInspector> MakeInspector(const SinkSettings& settings) {
  return std::make_unique<KafkaSinkInspector>(settings);
}

}  // namespace levada::kafka
