#include "connectors/kafka/source/membership.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <mutex>
#include <ranges>
#include <thread>
#include <utility>

#include "base/log.h"
#include "connectors/kafka/errors.h"
#include "connectors/kafka/source/asking.h"
#include "connectors/kafka/source/starts.h"

namespace levada::kafka {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kPollMs = 250;
constexpr int kLastOffsetsMs = 2000;
constexpr std::chrono::seconds kShowInterval{1};
constexpr std::chrono::seconds kLongestLeave{3};

class GroupMember final : public Membership {
 public:
  GroupMember(const SourceSettings& settings, std::string lineage, std::unique_ptr<Client> client)
      : settings_(settings),
        lineage_(std::move(lineage)),
        client_(std::move(client)),
        events_(rd_kafka_queue_get_consumer(client_->handle())) {}
  GroupMember(const GroupMember&) = delete;
  GroupMember& operator=(const GroupMember&) = delete;

  /// Leaving waits for any request that is on its way to a dead broker, so it may be left to end by itself.
  ~GroupMember() override {
    WriteOffsets(kLastOffsetsMs);
    std::packaged_task<void()> leave([client = std::move(client_), events = std::move(events_)]() mutable {
      rd_kafka_consumer_close(client->handle());
      events.reset();
      client.reset();
    });
    const std::future<void> left = leave.get_future();
    std::jthread leaving(std::move(leave));
    if (left.wait_for(kLongestLeave) == std::future_status::timeout) leaving.detach();
  }

  Result<void> Serve(const Listener& listener, const std::stop_token& stop) override {
    const std::stop_callback wake(stop, [this] { rd_kafka_queue_yield(events_.get()); });
    client_->Heed(stop);
    while (!stop.stop_requested()) {
      if (Clock::now() >= discovery_due_) LEVADA_TRY(Tolerant(Subscribe()));
      if (offered_) LEVADA_TRY(Tolerant(Accept(listener)));
      if (Clock::now() >= offsets_due_) WriteOffsets(0);
      const EventHandle event(rd_kafka_queue_poll(events_.get(), kPollMs));
      if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_REBALANCE) Rebalance(*event, listener);
      if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_ERROR) LEVADA_TRY(Tolerant(FaultOf(*event)));
    }
    return {};
  }

  void Show(const Checkpoint& committed) override {
    const Positions positions = PositionsOf(committed).value_or(Positions());
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, position] : positions) unshown_[id] = position.offset;
  }

 private:
  /// The run of the share meets the same passing faults, and reports them.
  static Result<void> Tolerant(Result<void> outcome) {
    if (outcome || outcome.error().kind() != ErrorKind::kTransient) return outcome;
    log::Debug("{}", outcome.error().message());
    return {};
  }

  Error FaultOf(rd_kafka_event_t& event) const {
    Error fault = ErrorOf(rd_kafka_event_error(&event), rd_kafka_event_error_string(&event))
                      .While("in the group {}", settings_.group);
    const bool is_fatal = rd_kafka_fatal_error(client_->handle(), nullptr, 0) != RD_KAFKA_RESP_ERR_NO_ERROR;
    return is_fatal ? std::move(fault).As(ErrorKind::kFailed) : fault;
  }

  /// The topics are named, since librdkafka's patterns are not RE2's. It finds new partitions itself.
  Result<void> Subscribe() {
    Result<Survey> surveyed = SurveyTopics(*client_, settings_, {});
    if (topics_) discovery_due_ = Clock::now() + settings_.discovery_interval;
    // From here on a run judges what becomes of the topics, and a broker that is starting may refuse a login.
    if (topics_) surveyed = AsPassing(std::move(surveyed));
    if (!surveyed) return std::move(surveyed).error();
    const auto topics = *surveyed | std::views::keys | std::ranges::to<std::vector>();
    if (std::exchange(topics_, topics) == topics) return {};
    if (topics.empty()) {
      if (!has_subscribed_) offered_.emplace();
      return {};
    }
    const PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(topics.size())));
    for (const std::string& topic : topics)
      rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
    if (const auto code = rd_kafka_subscribe(client_->handle(), list.get()))
      return ErrorOf(code).As(ErrorKind::kFailed).While("joining the group {}", settings_.group);
    if (!std::exchange(has_subscribed_, true)) log::Info("joining the group {}", settings_.group);
    return {};
  }

  void Rebalance(rd_kafka_event_t& event, const Listener& listener) {
    offered_.reset();
    if (std::exchange(has_share_, false)) {
      listener.revoked(rd_kafka_assignment_lost(client_->handle()) != 0);
      WriteOffsets(kLastOffsetsMs);
    }
    if (rd_kafka_event_error(&event) != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
      rd_kafka_assign(client_->handle(), nullptr);
      return;
    }
    offered_ = PartitionsIn(rd_kafka_event_topic_partition_list(&event));
    rd_kafka_assign(client_->handle(), ListOf({}).get());
  }

  /// Two that join at once may each have found the group empty.
  Result<void> Accept(const Listener& listener) {
    Coordinator coordinator =
        LEVADA_TRY(AsPassing(Coordinator::Connect(client_->cluster(), settings_.group)));
    const GroupFacts group = LEVADA_TRY(coordinator.Describe());
    if (!group.is_stable && has_subscribed_) return {};  // Another share will come.
    if (const Result<void> checked = CheckForStrangers(group, settings_, lineage_); !checked) {
      if (!has_accepted_) return checked;
      log::Warn("{}; this pipeline will read its partitions once it has left", checked.error().message());
    }
    has_accepted_ = has_share_ = true;
    GroupShare share;
    for (const PartitionId& id : *offered_) share.push_back(format_as(id));
    offered_.reset();
    {
      const std::scoped_lock lock(mutex_);
      unshown_.clear();
    }
    listener.assigned(std::move(share));
    return {};
  }

  /// A failure is no fault of the pipeline's, whose position does not rest on these.
  void WriteOffsets(int wait_ms) {
    std::unique_lock lock(mutex_);
    const Offsets offsets = std::exchange(unshown_, {});
    lock.unlock();
    if (offsets.empty()) return;
    offsets_due_ = Clock::now() + kShowInterval;
    const QueueHandle answers(rd_kafka_queue_new(client_->handle()));
    rd_kafka_commit_queue(client_->handle(), ListOf(offsets).get(), answers.get(), nullptr, nullptr);
    const EventHandle answer(rd_kafka_queue_poll(answers.get(), wait_ms));
  }

  const SourceSettings& settings_;
  const std::string lineage_;
  std::unique_ptr<Client> client_;
  QueueHandle events_;

  std::optional<std::vector<std::string>> topics_;
  std::optional<std::set<PartitionId>> offered_;  ///< A share that the listener has not been told of.
  bool has_subscribed_ = false;
  bool has_accepted_ = false;
  bool has_share_ = false;
  Clock::time_point discovery_due_;
  Clock::time_point offsets_due_;

  std::mutex mutex_;
  Offsets unshown_;
};

}  // namespace

Result<std::unique_ptr<Membership>> JoinGroup(const SourceSettings& settings, const std::string& lineage) {
  const Properties properties{
      {"client.id", LEVADA_TRY(settings.cluster.properties.Get("client.id")) + "-" + lineage},
      // Range is for a group that also has Java's consumers, of other topics.
      {"partition.assignment.strategy", "roundrobin,range"},
      {"topic.metadata.refresh.interval.ms",
       std::to_string(
           std::min<std::chrono::milliseconds>(settings.discovery_interval, std::chrono::hours(1)).count())},
  };
  return std::make_unique<GroupMember>(
      settings, lineage, LEVADA_TRY(ConnectForGroup(settings.cluster, settings.group, properties)));
}

Result<void> CheckForStrangers(const GroupFacts& group, const SourceSettings& settings,
                               const std::optional<std::string>& lineage) {
  for (const GroupFacts::Member& member : group.members) {
    if (lineage && member.client_id.ends_with(*lineage)) continue;
    const auto ours = std::ranges::find_if(member.partitions,
                                           [&](const PartitionId& id) { return settings.wants(id.topic); });
    if (ours == member.partitions.end()) continue;
    return Fail(
               ErrorKind::kFailed,
               "the group {} has a member, {:?} at {}, that reads {} and is not this pipeline with this sink",
               settings.group, member.client_id, member.host, *ours)
        .Hint(
            "stop that one, or name another group; members must have the same name, and reach the same sink, "
            "which a local disk of each is not");
  }
  return {};
}

}  // namespace levada::kafka
