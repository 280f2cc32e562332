#include "connectors/kafka/source/inspector.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/spelled_time.h"
#include "base/strings.h"
#include "connectors/kafka/errors.h"
#include "connectors/kafka/source/consumer.h"
#include "connectors/kafka/source/coordinator.h"
#include "connectors/kafka/source/starts.h"
#include "model/streamer_checkpoint.h"

namespace levada::kafka {
namespace {

using std::chrono::milliseconds;
using Times = std::map<PartitionId, milliseconds>;

constexpr milliseconds kFetchWait{20};

std::string Counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// The time of the next message in each partition that has one. Fails if the account may not read them.
Result<Times> NextMessages(Consumer& consumer, Offsets unheard) {
  for (const auto& [id, offset] : unheard) LEVADA_TRY(consumer.Start(id, offset));
  Times times;
  while (!unheard.empty()) {
    const std::vector<MessageHandle> messages = consumer.Take(consumer.client().cluster().timeout);
    if (messages.empty()) return Fail(ErrorKind::kTransient, "reading {} timed out", unheard.begin()->first);
    for (const MessageHandle& message : messages) {
      const bool is_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR && !is_end)
        return ErrorOf(message->err, rd_kafka_message_errstr(message.get()));
      const PartitionId id{rd_kafka_topic_name(message->rkt), message->partition};
      if (unheard.erase(id) == 0) continue;
      consumer.Stop(id);
      if (!is_end) times[id] = milliseconds(rd_kafka_message_timestamp(message.get(), nullptr));
    }
  }
  return times;
}

/// `TOPIC/PARTITION:OFFSET`, with commas between.
Result<Offsets> OffsetsNamed(std::string_view text) {
  Offsets offsets;
  for (const std::string_view item : SplitList(text, ',')) {
    const std::size_t colon = item.find(':');
    const std::optional<PartitionId> id = PartitionNamed(item.substr(0, colon));
    const std::int64_t offset = ParseNumber<std::int64_t>(item.substr(colon + 1)).value_or(-1);
    if (!id || offset < 0) break;
    offsets[*id] = offset;
  }
  if (!offsets.empty() && offsets.size() == SplitList(text, ',').size()) return offsets;
  return Fail(ErrorKind::kConfig, "{:.200?} is no position in Kafka", text)
      .Hint(
          "write earliest, latest, group, a time such as 2026-01-31T12:00:00Z, or "
          "TOPIC/PARTITION:OFFSET,...");
}

class KafkaSourceInspector final : public SourceInspector {
 public:
  explicit KafkaSourceInspector(const SourceSettings& settings) : settings_(settings) {}

  std::vector<Finding> Check(const std::optional<Checkpoint>& saved) override {
    const Result<std::shared_ptr<Consumer>> consumer = Connect();
    if (!consumer) return {{"connection", consumer.error()}};
    std::vector<Finding> findings{{"connection", settings_.cluster.address}};
    const Result<Survey> survey = SurveyTopics((*consumer)->client(), settings_, {});
    findings.push_back(survey ? CheckTopics(*survey) : Finding{"topics", survey.error()});
    if (!survey) return findings;
    findings.emplace_back("position", CheckPosition(**consumer, saved));
    if (const std::string& group = settings_.group.empty() ? settings_.offsets_group : settings_.group;
        !group.empty()) {
      Result<Finding> checked = CheckGroup(group);
      findings.push_back(checked ? *std::move(checked) : Finding{"group", std::move(checked).error()});
    }
    return findings;
  }

  Result<Standing> Describe(const Checkpoint& saved) override {
    Result<Standing> measured = [&]() -> Result<Standing> {
      return Measure(*LEVADA_TRY(Connect()), saved);
    }();
    Standing standing = measured ? *std::move(measured) : Standing{.fault = std::move(measured).error()};
    if (IsStreamers(saved)) {
      standing.positions = {{"HoodieStreamer's checkpoint", saved.splits.at(kStreamerSplit)}};
      return standing;
    }
    for (const auto& [id, position] : LEVADA_TRY(PositionsOf(saved)))
      standing.positions.emplace_back(format_as(id), fmt::format("offset {}", position.offset));
    return standing;
  }

  Result<Checkpoint> Move(const std::optional<Checkpoint>& saved, std::string_view position) override {
    const std::shared_ptr<Consumer> consumer = LEVADA_TRY(Connect());
    Checkpoint moved = ToCheckpoint(LEVADA_TRY(PositionsAt(consumer->client(), saved, position)));
    if (saved) moved.blobs = saved->blobs;
    return moved;
  }

 private:
  [[nodiscard]] Result<std::shared_ptr<Consumer>> Connect() const {
    return Consumer::Connect(settings_.cluster, 0, kFetchWait);
  }

  [[nodiscard]] Finding CheckTopics(const Survey& survey) const {
    for (const std::string& topic : settings_.topics) {
      if (!survey.contains(topic)) return {"topics", fmt::format("there is no topic {} yet", topic), true};
    }
    if (survey.empty()) return {"topics", std::string("none matches topics_regex yet"), true};
    return {"topics", fmt::format("{} in {}", Counted(PartitionsOf(survey).size(), "partition"),
                                  Counted(survey.size(), "topic"))};
  }

  [[nodiscard]] Result<Finding> CheckGroup(const std::string& group) const {
    Coordinator coordinator = LEVADA_TRY(Coordinator::Connect(settings_.cluster, group));
    const GroupFacts facts = LEVADA_TRY(coordinator.Describe());
    const std::string ours = LEVADA_TRY(settings_.cluster.properties.Get("client.id")) + "-";
    const auto is_wanted = [this](const PartitionId& id) { return settings_.wants(id.topic); };
    for (const GroupFacts::Member& member : facts.members) {
      if (settings_.group.empty() || member.client_id.starts_with(ours) ||
          std::ranges::none_of(member.partitions, is_wanted))
        continue;
      return Finding{
          "group",
          fmt::format("{:?} reads these topics in {}, and must leave before a run", member.client_id, group),
          true};
    }
    return Finding{"group", fmt::format("{} has {}", group, Counted(facts.members.size(), "member"))};
  }

  [[nodiscard]] Result<std::string> CheckPosition(Consumer& consumer,
                                                  const std::optional<Checkpoint>& saved) const {
    const Standing standing = LEVADA_TRY(Measure(consumer, saved));
    return fmt::format("{} has {} to read", saved ? "the next run" : "the first run",
                       Counted(standing.backlog->amount, "offset"));
  }

  /// The backlog and the lag of a run from `saved`.
  [[nodiscard]] Result<Standing> Measure(Consumer& consumer, const std::optional<Checkpoint>& saved) const {
    const Client& client = consumer.client();
    const Positions starts = LEVADA_TRY(StartsFrom(client, settings_, saved));
    const Offsets ends = LEVADA_TRY(
        ListOffsets(client, PartitionsOf(LEVADA_TRY(SurveyTopics(client, settings_, starts))), Edge::kEnd));
    Offsets next;
    for (const auto& [id, position] : starts) {
      if (ends.contains(id)) next[id] = position.offset;
    }
    Standing standing{.backlog = Backlog{}, .lag = milliseconds(0)};
    const auto now = std::chrono::floor<milliseconds>(std::chrono::system_clock::now()).time_since_epoch();
    for (const auto& [id, time] : LEVADA_TRY(NextMessages(consumer, next))) {
      standing.backlog->amount += std::max<std::int64_t>(ends.at(id) - next.at(id), 1);
      if (time.count() >= 0) standing.lag = std::max(*standing.lag, now - time);
    }
    return standing;
  }

  [[nodiscard]] Result<Positions> PositionsAt(const Client& client, const std::optional<Checkpoint>& saved,
                                              std::string_view position) const {
    SourceSettings settings = settings_;
    settings.on_loss = OnLoss::kStop;
    if (position == "earliest" || position == "latest" || position == "group") {
      settings.start =
          position == "group" ? Start::kGroup : (position == "latest" ? Start::kLatest : Start::kEarliest);
      if (settings.start == Start::kGroup && settings.start_group.empty())
        return Fail(ErrorKind::kConfig, "that position needs the option group, offsets_group or start_group");
      return StartsFrom(client, settings, std::nullopt);
    }
    const std::vector<PartitionId> all = PartitionsOf(LEVADA_TRY(SurveyTopics(client, settings, {})));
    const std::optional<SpelledMoment> time = SpelledMoment::Parse(position);
    const Offsets chosen = LEVADA_TRY(time && time->is_in_calendar()
                                          ? ListOffsetsAt(client, all, milliseconds(time->micros() / 1000))
                                          : OffsetsNamed(position));
    // The partitions that are not named stay where they are.
    const std::optional<Positions> known = LEVADA_TRY(PositionsFrom(client, settings, saved));
    Positions positions = known ? *known : LEVADA_TRY(StartsFrom(client, settings, std::nullopt));
    for (const auto& [id, offset] : chosen) {
      if (!std::ranges::contains(all, id)) return Fail(ErrorKind::kConfig, "this pipeline reads no {}", id);
      positions[id] = {.offset = offset};
    }
    return StartsFrom(client, settings, ToCheckpoint(positions));
  }

  const SourceSettings& settings_;
};

}  // namespace

std::unique_ptr<SourceInspector> MakeInspector(const SourceSettings& settings) {
  return std::make_unique<KafkaSourceInspector>(settings);
}

}  // namespace levada::kafka
