#include "connectors/kafka/checkpoint_log.h"

#include <chrono>
#include <map>
#include <utility>

#include "base/log.h"
#include "connectors/kafka/producer.h"
#include "connectors/kafka/saved_records.h"
#include "connectors/kafka/source/queries.h"
#include "connectors/kafka/table_topics.h"

namespace levada::kafka {
namespace {

/// A transaction comes to this topic only as it ends, so one that holds it for twice this long hangs.
constexpr std::chrono::seconds kStall{1};

Result<std::int64_t> EdgeOf(const SinkSettings& settings, const Client& client, Edge edge) {
  const PartitionId id{settings.checkpoint_topic, kCheckpointPartition};
  return LEVADA_TRY(ListOffsets(client, {id}, edge)).at(id);
}

std::string_view OwnerOf(std::string_view key) { return key.substr(0, key.find('/')); }

/// The seat of the pipeline that `owner` names, if it names one.
std::optional<std::string> SeatOf(const SinkSettings& settings, std::string_view owner) {
  if (owner == settings.pipeline) return group::kOwnSeat;
  if (!owner.starts_with(settings.pipeline + ".")) return std::nullopt;
  return std::string(owner.substr(settings.pipeline.size() + 1));
}

/// Aborts the transaction that begins at `offset`, if it is the pipeline's. A member that is dead or paused
/// would otherwise hold up those that are to fence it. One that is only slow starts again from its last
/// commit.
Result<bool> AbortIfOurs(const SinkSettings& settings, std::int64_t offset) {
  std::string owner;
  const auto reader = LEVADA_TRY(PartitionReader::Open(
      settings.cluster, settings.checkpoint_topic, kCheckpointPartition, Isolation::kUncommitted, offset));
  LEVADA_TRY(reader->ReadTo(
      offset + 1, [&](std::string_view key, auto /*value*/) { owner = OwnerOf(key); },
      settings.cluster.timeout));
  if (!settings.is_transactional || !SeatOf(settings, owner)) return false;
  log::Info("aborting the transaction that {} has left open", owner);
  LEVADA_TRY(Producer::ConnectAs(settings.transactional_id_prefix + owner, settings.cluster, {}));
  return true;
}

/// With the sink's own blob.
Result<group::Seating::Checkpoints> PeekWhole(const SinkSettings& settings, group::Look look) {
  const std::unique_ptr<Client> client = LEVADA_TRY(Client::Connect(RD_KAFKA_PRODUCER, settings.cluster, {}));
  group::Seating::Checkpoints found;
  if (LEVADA_TRY(DescribeTopics(*client, {settings.checkpoint_topic})).empty()) return found;

  std::map<std::string, SavedRecords> seats;
  LEVADA_TRY(ReplayCheckpoints(settings, *client, look, [&](std::string_view key, auto value) {
    if (const std::optional<std::string> seat = SeatOf(settings, OwnerOf(key))) {
      seats.try_emplace(*seat, std::string(OwnerOf(key)) + "/", settings.most_record_bytes)
          .first->second.Replay(key, value);
    }
  }));
  for (auto& [seat, records] : seats) {
    Result<std::optional<Checkpoint>> saved = records.Restore().While(
        "reading a checkpoint of {} in the topic {}", settings.pipeline, settings.checkpoint_topic);
    LEVADA_TRY(group::Seating::Add(seat, std::move(saved), found));
  }
  return found;
}

}  // namespace

Result<std::int64_t> EndOfCheckpoints(const SinkSettings& settings, const Client& client) {
  return EdgeOf(settings, client, Edge::kEnd);
}

Result<void> ReplayCheckpoints(const SinkSettings& settings, const Client& client, group::Look look,
                               const PartitionReader::Visitor& visit) {
  const std::string& topic = settings.checkpoint_topic;
  std::int64_t end = LEVADA_TRY(EndOfCheckpoints(settings, client));
  const auto reader =
      LEVADA_TRY(PartitionReader::Open(settings.cluster, topic, kCheckpointPartition, Isolation::kCommitted));
  std::optional<std::int64_t> held_at;
  std::optional<std::int64_t> waits_at;
  while (!LEVADA_TRY(reader->ReadTo(end, visit, kStall).While("reading the topic {}", topic))) {
    // This fails if it is the broker that is silent.
    const std::int64_t stable = LEVADA_TRY(EdgeOf(settings, client, Edge::kStable));
    if (look == group::Look::kGentle) end = std::min(end, stable);
    if (stable >= end || std::exchange(held_at, stable) != stable || waits_at == stable) continue;
    waits_at = stable;
    if (!LEVADA_TRY(AbortIfOurs(settings, stable)))
      log::Info("waiting for another pipeline's transaction on the topic {} to end or time out", topic);
  }
  return {};
}

Result<std::set<std::string>> PeekTopicsOf(const SinkSettings& settings, const TableName& table) {
  std::set<std::string> topics;
  for (auto& [seat, saved] : LEVADA_TRY(PeekWhole(settings, group::Look::kGentle))) {
    if (saved) topics.merge(LEVADA_TRY(TableTopics::TakeFrom(*saved)).Of(table));
  }
  return topics;
}

Result<group::Seating::Checkpoints> PeekCheckpoints(const SinkSettings& settings, group::Look look) {
  group::Seating::Checkpoints found = LEVADA_TRY(PeekWhole(settings, look));
  for (auto& [seat, saved] : found) {
    if (saved) LEVADA_TRY(TableTopics::TakeFrom(*saved));
  }
  return found;
}

}  // namespace levada::kafka
