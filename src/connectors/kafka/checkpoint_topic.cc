#include "connectors/kafka/checkpoint_topic.h"

#include <unistd.h>

#include <array>
#include <climits>
#include <functional>
#include <utility>

#include "base/random_token.h"
#include "connectors/kafka/checkpoint_log.h"

namespace levada::kafka {
namespace {

/// Only closed segments are compacted, so small ones keep short what a restart must read.
constexpr std::size_t kSegmentBytes = 8 << 20;

}  // namespace

Result<CheckpointTopic> CheckpointTopic::Open(const SinkSettings& settings) {
  const Properties properties{{"enable.idempotence", "false"}, {"linger.ms", "0"}};
  CheckpointTopic opened(settings,
                         LEVADA_TRY(Producer::Connect(settings.cluster, {.properties = properties})));
  LEVADA_TRY(CheckFit(*LEVADA_TRY(opened.FindWith(*opened.claimant_))));
  return opened;
}

TopicShape CheckpointTopic::ShapeFor(const SinkSettings& settings) {
  return {.partitions = 1,
          .replication_factor = settings.topic_shape.replication_factor,
          .config = {{"cleanup.policy", "compact"}, {"segment.bytes", std::to_string(kSegmentBytes)}}};
}

Result<void> CheckpointTopic::CheckFit(const Topic& topic) {
  if (!topic.cleanup_policy.contains("delete")) return {};
  return Fail(ErrorKind::kConfig,
              "the topic {} has cleanup.policy={}, so Kafka would delete the saved position", topic.name,
              topic.cleanup_policy)
      .Hint("set it to compact, or name another checkpoint_topic");
}

CheckpointTopic::CheckpointTopic(const SinkSettings& settings, std::unique_ptr<Producer> claimant)
    : settings_(&settings),
      claimant_(std::move(claimant)),
      records_(settings.owner() + "/", settings.most_record_bytes) {}

std::string CheckpointTopic::NewClaim() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  ::gethostname(host.data(), HOST_NAME_MAX);
  return fmt::format("process {} on {}, run {}", ::getpid(), host.data(), RandomToken());
}

Result<void> CheckpointTopic::Claim(const std::string& claim) {
  Cargo cargo;
  cargo.Add(ClaimKey(), claim);
  LEVADA_TRY(claimant_->SendAll(std::move(cargo), *LEVADA_TRY(FindWith(*claimant_)), kCheckpointPartition));
  return claimant_->Commit();
}

Result<void> CheckpointTopic::CheckClaim(const std::string& claim) {
  const std::string& topic = settings_->checkpoint_topic;
  const std::int64_t end = LEVADA_TRY(EndOfCheckpoints(*settings_, claimant_->client()));
  // Claims are in no transaction, and must be seen even behind one that this process left open.
  if (!claims_)
    claims_ = LEVADA_TRY(
        PartitionReader::Open(settings_->cluster, topic, kCheckpointPartition, Isolation::kUncommitted));
  const auto visit = [this, wanted = ClaimKey()](std::string_view key,
                                                 std::optional<std::string_view> value) {
    if (key == wanted) last_claim_ = value;
  };
  if (!LEVADA_TRY(
          claims_->ReadTo(end, visit, settings_->cluster.timeout).While("reading the topic {}", topic))) {
    return Fail(ErrorKind::kTransient, "reading the topic {} timed out", topic);
  }
  if (last_claim_.value_or(claim) == claim) return {};
  if (settings_->seat)
    return Fail(ErrorKind::kTransient, "another levada ({}) has taken this seat", *last_claim_);
  return Fail(ErrorKind::kFailed, "fenced: another levada ({}) has taken over this pipeline", *last_claim_)
      .Hint("run a pipeline in one process at a time; to run both, give each a name of its own");
}

Result<std::optional<Checkpoint>> CheckpointTopic::Load() {
  LEVADA_TRY(ReplayCheckpoints(*settings_, claimant_->client(), group::Look::kExact,
                               std::bind_front(&SavedRecords::Replay, &records_)));
  return records_.Restore().While("reading {}/checkpoint in the topic {}", settings_->owner(),
                                  settings_->checkpoint_topic);
}

Result<void> CheckpointTopic::Commit(const Checkpoint& checkpoint, Producer& producer) {
  const Topic& topic = *LEVADA_TRY(FindWith(producer));
  auto [new_blobs, record, tombstones] = LEVADA_TRY(records_.Save(checkpoint));
  for (Cargo* step : {&new_blobs, &record, &tombstones}) {
    if (step->records.messages.empty()) continue;
    if (!settings_->is_transactional) LEVADA_TRY(producer.Commit());
    LEVADA_TRY(producer.SendAll(std::move(*step), topic, kCheckpointPartition));
  }
  return producer.Commit();
}

Result<const Topic*> CheckpointTopic::FindWith(Producer& producer) const {
  return producer.topics().FindOrCreate(settings_->checkpoint_topic, ShapeFor(*settings_));
}

}  // namespace levada::kafka
