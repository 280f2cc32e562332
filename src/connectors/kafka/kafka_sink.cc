#include "connectors/kafka/kafka_sink.h"

#include <array>
#include <stop_token>
#include <thread>
#include <utility>

#include "base/log.h"
#include "connectors/kafka/checkpoint_log.h"
#include "connectors/kafka/checkpoint_topic.h"
#include "connectors/kafka/commit_pacer.h"
#include "connectors/kafka/producer.h"
#include "connectors/kafka/routing.h"
#include "connectors/kafka/sink_inspector.h"
#include "connectors/kafka/sticky_partitions.h"
#include "connectors/kafka/table_topics.h"
#include "connectors/kafka/vigil.h"
#include "engine/position_eraser.h"

namespace levada::kafka {
namespace {

constexpr std::chrono::milliseconds kCommitInterval{100};

/// The sink's work from one Recover to the next: one producer, with one epoch.
class Session {
 public:
  Session(const SinkSettings& settings, CheckpointTopic checkpoints, const std::string& claim,
          std::optional<Checkpoint>& last_saved, std::unique_ptr<Producer> producer)
      : settings_(settings),
        claim_(claim),
        last_saved_(last_saved),
        checkpoints_(std::move(checkpoints)),
        producer_(std::move(producer)),
        router_(settings, producer_->topics()),
        sticky_(producer_->batch_bytes()) {}

  Result<std::optional<Checkpoint>> Load() {
    std::optional<Checkpoint> saved = LEVADA_TRY(checkpoints_.Load());
    // A seat's position may have moved to another.
    if (!saved && last_saved_ && !settings_.seat) {
      log::Warn(
          "the position is gone from {}; going on from the last commit that is known to have been made, so "
          "later changes may come twice",
          settings_.checkpoint_topic);
      LEVADA_TRY(checkpoints_.Commit(*last_saved_, *producer_));
      saved = last_saved_;
    }
    last_saved_ = saved;
    if (saved) table_topics_ = LEVADA_TRY(TableTopics::TakeFrom(*saved));
    return saved;
  }

  Result<Shipment> Route(ChangeBatch& batch, Messages records) {
    return router_.Route(batch, std::move(records));
  }

  Result<void> Deliver(Shipment shipment) { return Explained(Ship(std::move(shipment))); }

  Result<void> Commit(Checkpoint upto) {
    // With no transaction, the brokers fence nobody.
    if (!settings_.is_transactional) LEVADA_TRY(checkpoints_.CheckClaim(claim_));
    table_topics_.AddTo(upto);
    sticky_.MoveOn();
    if (settings_.seat) peeked_.clear();  // Only in a group do others add topics.
    LEVADA_TRY(Explained(checkpoints_.Commit(upto, *producer_)));
    last_saved_ = std::move(upto);
    return {};
  }

 private:
  Result<void> Ship(Shipment shipment) {
    Producer::Load& load = *LEVADA_TRY(producer_->Admit(std::move(shipment.cargo)));
    for (const Shipment::Leg& leg : shipment.legs) {
      for (const auto& [table, topic] : leg.named_by_rows) table_topics_.Note(table, topic->name);
      for (const auto& [topic, lanes] : leg.lanes) {
        for (std::int32_t partition = 0; partition < topic->partitions; ++partition) {
          LEVADA_TRY(producer_->Send(load, lanes.by_partition[partition], *topic, partition));
        }
        if (lanes.anywhere.empty()) continue;
        LEVADA_TRY(
            producer_->Send(load, lanes.anywhere, *topic, sticky_.Choose(*topic, lanes.anywhere_bytes)));
      }
      if (leg.broadcast) LEVADA_TRY(Broadcast(load, *leg.broadcast));
    }
    return {};
  }

  Result<void> Broadcast(Producer::Load& load, const Shipment::Broadcast& broadcast) {
    Messages::Message& record = load.cargo.records.messages[broadcast.index];
    std::vector topics{broadcast.topic};
    if (broadcast.topic == nullptr) topics = LEVADA_TRY(TopicsOf(load.cargo.TableOf(record)));
    const std::array indexes{broadcast.index};
    for (const Topic* topic : topics) {
      // A compacted topic refuses a record without a key. With this one, only its like can replace it.
      if (!record.key && topic->cleanup_policy.contains("compact")) record.key = record.value;
      if (record.partition) {
        LEVADA_TRY(producer_->Send(load, indexes, *topic, LEVADA_TRY(topic->Checked(*record.partition))));
        continue;
      }
      for (std::int32_t partition = 0; partition < topic->partitions; ++partition) {
        LEVADA_TRY(producer_->Send(load, indexes, *topic, partition));
      }
    }
    return {};
  }

  /// Those that the columns of `table` have named, here or in any seat of a group.
  Result<std::vector<const Topic*>> TopicsOf(const TableName& table) {
    std::vector<const Topic*> topics;
    if (!peeked_.contains(table)) peeked_[table] = LEVADA_TRY(PeekTopicsOf(settings_, table));
    std::set<std::string> names = peeked_.at(table);
    names.merge(table_topics_.Of(table));
    for (const std::string& name : names) {
      if (const Topic* topic = LEVADA_TRY(producer_->topics().Find(name))) topics.push_back(topic);
    }
    return topics;
  }

  /// Says who fenced the producer, if that is why it failed.
  Result<void> Explained(Result<void> outcome) {
    if (outcome || !producer_->fenced()) return outcome;
    LEVADA_TRY(checkpoints_.CheckClaim(claim_));
    return Fail(ErrorKind::kTransient, "Kafka aborted a transaction that outlasted transaction.timeout.ms")
        .Hint("if that happens again and again, raise that option of the sink");
  }

  const SinkSettings& settings_;
  const std::string& claim_;
  std::optional<Checkpoint>& last_saved_;
  CheckpointTopic checkpoints_;
  const std::unique_ptr<Producer> producer_;
  Router router_;
  StickyPartitions sticky_;
  TableTopics table_topics_;
  std::map<TableName, std::set<std::string>> peeked_;  ///< A peek reads every saved checkpoint.
};

class KafkaSink final : public Sink, public group::Seating, public PositionEraser {
 public:
  /// `give_up` is the source of the cluster's stop.
  KafkaSink(SinkSettings settings, std::shared_ptr<const Encoder> encoder, std::stop_source give_up)
      : settings_(std::move(settings)), encoder_(std::move(encoder)), give_up_(std::move(give_up)) {}

  /// It holds for the sinks of its seats too, which share the cluster's stop.
  void Heed(const std::stop_token& stop) override { vigil_ = KeepVigil(settings_.cluster, stop, give_up_); }

  Result<std::optional<Checkpoint>> Recover() override {
    session_.reset();
    Result<std::optional<Checkpoint>> saved = StartSession();
    // A broker that is starting or stopping may refuse a login that has worked before.
    if (!saved && has_recovered_ && saved.error().kind() == ErrorKind::kConfig) {
      return std::move(saved).error().As(ErrorKind::kTransient);
    }
    has_recovered_ = true;
    return saved;
  }

  Result<Delivery> Prepare(ChangeBatch& batch) const override {
    Messages records{.bytes = buffers_.Take()};
    LEVADA_TRY(encoder_->EncodeMessages(batch, settings_.messages, records));
    Shipment shipment = LEVADA_TRY(session_->Route(batch, std::move(records)));
    return Delivery([this, shipment = std::move(shipment)]() mutable {
      pacer_.DeliveryStarts();
      Result<void> delivered = session_->Deliver(std::move(shipment));
      pacer_.DeliveryEnds();
      return delivered;
    });
  }

  /// Blocks, since a producer takes no record of the next transaction until this one has ended.
  std::future<Result<void>> Commit(Checkpoint upto) override {
    const auto start = CommitPacer::Clock::now();
    Result<void> committed = session_->Commit(std::move(upto));
    return std::async(std::launch::deferred, [this, committed, cost = CommitPacer::Clock::now() - start] {
      if (committed) pacer_.HoldNextCommit(cost);
      return committed;
    });
  }

  [[nodiscard]] std::chrono::milliseconds commit_interval() const override { return kCommitInterval; }

  [[nodiscard]] SinkTraits traits() const override {
    SinkTraits traits = encoder_->traits();
    traits.shows_uncommitted = !settings_.is_transactional;
    return traits;
  }

  [[nodiscard]] std::unique_ptr<SinkInspector> Inspect() const override { return MakeInspector(settings_); }

  Result<void> ErasePosition() override {
    session_.reset();
    return LEVADA_TRY(TakeOver())->Commit({});
  }

  [[nodiscard]] std::unique_ptr<Sink> SinkAt(const std::string& seat) const override {
    SinkSettings seated = settings_;
    seated.seat = seat;
    return std::make_unique<KafkaSink>(std::move(seated), encoder_, give_up_);
  }

  [[nodiscard]] Result<Checkpoints> PeekSeats(group::Look look) const override {
    return PeekCheckpoints(settings_, look);
  }

 private:
  Result<std::optional<Checkpoint>> StartSession() {
    std::unique_ptr<Session> session = LEVADA_TRY(TakeOver());
    std::optional<Checkpoint> saved = LEVADA_TRY(session->Load());
    session_ = std::move(session);
    return saved;
  }

  /// Takes the pipeline, and fences every other transactional producer of it.
  Result<std::unique_ptr<Session>> TakeOver() {
    CheckpointTopic checkpoints = LEVADA_TRY(CheckpointTopic::Open(settings_));
    LEVADA_TRY(has_recovered_ ? checkpoints.CheckClaim(claim_) : checkpoints.Claim(claim_));
    const Producer::Options options{.room = settings_.buffer_bytes, .buffers = &buffers_};
    return std::make_unique<Session>(
        settings_, std::move(checkpoints), claim_, last_saved_,
        LEVADA_TRY(settings_.is_transactional
                       ? Producer::ConnectAs(settings_.transactional_id_prefix + settings_.owner(),
                                             settings_.cluster, options)
                       : Producer::Connect(settings_.cluster, options)));
  }

  const SinkSettings settings_;
  const std::shared_ptr<const Encoder> encoder_;
  const std::stop_source give_up_;
  const std::string claim_ = CheckpointTopic::NewClaim();
  mutable BufferPool buffers_{settings_.buffer_bytes};
  mutable CommitPacer pacer_;
  bool has_recovered_ = false;
  std::optional<Checkpoint> last_saved_;  ///< In case the checkpoint topic is deleted.
  std::unique_ptr<Session> session_;
  std::jthread vigil_;
};

}  // namespace

std::unique_ptr<Sink> MakeSink(SinkSettings settings, std::unique_ptr<Encoder> encoder) {
  std::stop_source give_up;
  settings.cluster.stop = give_up.get_token();
  return std::make_unique<KafkaSink>(std::move(settings), std::move(encoder), std::move(give_up));
}

}  // namespace levada::kafka
