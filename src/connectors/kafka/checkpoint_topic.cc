#include "connectors/kafka/checkpoint_topic.h"

#include <unistd.h>

#include <array>
#include <climits>
#include <random>
#include <utility>

#include "base/log.h"
#include "connectors/kafka/errors.h"

namespace levada::kafka {
namespace {

constexpr std::int32_t kPartition = 0;

/// Only closed segments are compacted, so small ones keep short what a restart must read.
constexpr std::size_t kSegmentBytes = 8 << 20;

}  // namespace

Result<CheckpointTopic> CheckpointTopic::Open(const SinkSettings& settings) {
  // The isolation level is that at which EndOffset asks.
  const Properties properties{
      {"enable.idempotence", "false"}, {"linger.ms", "0"}, {"isolation.level", "read_uncommitted"}};
  CheckpointTopic opened(settings,
                         LEVADA_TRY(Producer::Connect(settings.cluster, {.properties = properties})));
  const Topic& topic = *LEVADA_TRY(opened.FindWith(*opened.claimant_));
  if (topic.cleanup_policy.contains("delete")) {
    return Fail(ErrorKind::kConfig,
                "the topic {} has cleanup.policy={}, so Kafka would delete the saved position", topic.name,
                topic.cleanup_policy)
        .Hint("set it to compact, or name another checkpoint_topic");
  }
  return opened;
}

CheckpointTopic::CheckpointTopic(const SinkSettings& settings, std::unique_ptr<Producer> claimant)
    : settings_(&settings),
      claimant_(std::move(claimant)),
      records_(settings.pipeline + "/", settings.most_record_bytes) {}

std::string CheckpointTopic::NewClaim() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  ::gethostname(host.data(), HOST_NAME_MAX);
  std::random_device random;
  return fmt::format("process {} on {}, run {:08x}{:08x}", ::getpid(), host.data(), random(), random());
}

Result<void> CheckpointTopic::Claim(const std::string& claim) {
  Cargo cargo;
  cargo.Add(ClaimKey(), claim);
  LEVADA_TRY(claimant_->SendAll(std::move(cargo), *LEVADA_TRY(FindWith(*claimant_)), kPartition));
  return claimant_->Commit();
}

Result<void> CheckpointTopic::CheckClaim(const std::string& claim) {
  const std::string& topic = settings_->checkpoint_topic;
  const std::int64_t end = LEVADA_TRY(EndOffset());
  // Claims are in no transaction, and must be seen even behind one that this process left open.
  if (!claims_)
    claims_ =
        LEVADA_TRY(PartitionReader::Open(settings_->cluster, topic, kPartition, Isolation::kUncommitted));
  const auto visit = [this, wanted = ClaimKey()](std::string_view key,
                                                 std::optional<std::string_view> value) {
    if (key == wanted) last_claim_ = value;
  };
  if (!LEVADA_TRY(claims_->ReadTo(end, visit).While("reading the topic {}", topic))) {
    return Fail(ErrorKind::kTransient, "reading the topic {} timed out", topic);
  }
  if (last_claim_.value_or(claim) == claim) return {};
  return Fail(ErrorKind::kFailed, "fenced: another levada ({}) has taken over this pipeline", *last_claim_)
      .Hint("run a pipeline in one process at a time; to run both, give each a name of its own");
}

Result<std::optional<Checkpoint>> CheckpointTopic::Load() {
  const std::string& topic = settings_->checkpoint_topic;
  // What a consumer takes for the end is the start of the first open transaction. Another pipeline's may lie
  // before our last checkpoint, so we read on to the true end.
  const std::int64_t end = LEVADA_TRY(EndOffset());
  const auto reader =
      LEVADA_TRY(PartitionReader::Open(settings_->cluster, topic, kPartition, Isolation::kCommitted));
  const auto visit = [this](std::string_view key, std::optional<std::string_view> value) {
    records_.Replay(key, value);
  };
  while (!LEVADA_TRY(reader->ReadTo(end, visit).While("reading the topic {}", topic))) {
    LEVADA_TRY(EndOffset());  // Fails if it is the broker that is silent.
    log::Info("waiting for another pipeline's transaction on the topic {} to end or time out", topic);
  }
  return records_.Restore().While("reading {}/checkpoint in the topic {}", settings_->pipeline, topic);
}

Result<void> CheckpointTopic::Commit(const Checkpoint& checkpoint, Producer& producer) {
  const Topic& topic = *LEVADA_TRY(FindWith(producer));
  auto [new_blobs, record, tombstones] = LEVADA_TRY(records_.Save(checkpoint));
  for (Cargo* step : {&new_blobs, &record, &tombstones}) {
    if (step->records.messages.empty()) continue;
    if (settings_->transactional_id.empty()) LEVADA_TRY(producer.Commit());
    LEVADA_TRY(producer.SendAll(std::move(*step), topic, kPartition));
  }
  return producer.Commit();
}

Result<const Topic*> CheckpointTopic::FindWith(Producer& producer) const {
  const TopicShape shape{
      .partitions = 1,
      .replication_factor = settings_->topic_shape.replication_factor,
      .config = {{"cleanup.policy", "compact"}, {"segment.bytes", std::to_string(kSegmentBytes)}}};
  return producer.topics().FindOrCreate(settings_->checkpoint_topic, shape);
}

Result<std::int64_t> CheckpointTopic::EndOffset() const {
  const std::string& topic = settings_->checkpoint_topic;
  std::int64_t start = 0;
  std::int64_t end = 0;
  const rd_kafka_resp_err_t code = rd_kafka_query_watermark_offsets(
      claimant_->client().handle(), topic.c_str(), kPartition, &start, &end, settings_->cluster.timeout_ms());
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
    return ErrorOf(code).While("finding the end of the topic {}", topic);
  return end;
}

}  // namespace levada::kafka
