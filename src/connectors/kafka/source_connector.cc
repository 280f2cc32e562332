#include "connectors/kafka/source_connector.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/strings.h"
#include "connectors/kafka/source/kafka_source.h"
#include "connectors/kafka/source/message_decoder.h"
#include "connectors/kafka/topic_name.h"
#include "formats/decode/options.h"

namespace levada::kafka {
namespace {

constexpr std::chrono::milliseconds kLeastDiscoveryInterval{100};
constexpr std::chrono::milliseconds kMostDiscoveryInterval = std::chrono::hours(24);

constexpr auto kReservedInSource = std::to_array<ReservedProperty>({
    {"auto.commit.enable", "offsets are saved with the sink's commits"},
    {"auto.offset.reset", "the options `start` and `group_fallback` say where to begin"},
    {"enable.auto.commit", "offsets are saved with the sink's commits"},
    {"enable.auto.offset.store", "offsets are saved with the sink's commits"},
    {"enable.partition.eof", "levada must hear of each partition's end"},
    {"group.id", "the option `group` names the group"},
    {"group.protocol", "levada joins a group by the classic protocol"},
    {"partition.assignment.strategy", "levada has a group deal out its partitions in turn"},
});

/// No promise rests on a session, so it may as well be short. A heartbeat is also what tells of a rebalance.
const Properties kGroupDefaults{{"session.timeout.ms", "10000"}, {"heartbeat.interval.ms", "500"}};

class KafkaSourceConnector final : public SourceConnector {
 public:
  void Declare(OptionSet& options) override {
    options.Add("topics_regex", &topics_regex_,
                "Read every topic whose whole name matches, now or later, in place of those in the URL.");
    options.Add("wait_for_topics", &settings_.waits_for_topics,
                "Wait for a topic of the URL that does not exist yet, and do not stop.");
    options.AddChoice(
        "start", &settings_.start, {"earliest", "latest", "group"},
        "Where a pipeline with no saved position begins. group is at a consumer group's offsets.");
    options.Add("group", &settings_.group,
                "A consumer group to join. The processes that run this pipeline share its partitions.");
    options.Add(
        "offsets_group", &settings_.offsets_group,
        "A consumer group that is not joined, but whose offsets follow the position, for lag monitors.");
    options.Add("start_group", &settings_.start_group,
                "The group that start=group begins from. Default: `group` or `offsets_group`.");
    options.AddChoice("group_fallback", &settings_.group_fallback, {"earliest", "latest"},
                      "With start=group, where a partition begins if the group has no offset for it.");
    options.AddChoice("on_loss", &settings_.on_loss, {"stop", "skip"},
                      "What to do if a partition's next messages were deleted before they were read.");
    options.AddChoice(
        "bare_checkpoint", &settings_.bare_checkpoint, {"refuse", "time", "offset"},
        "What a checkpoint of HoodieStreamer's means if it is only a number: milliseconds since "
        "1970, or an offset in the topic's only partition.");
    settings_.rounds.Declare(options);
    options.AddInteger("round_size", &settings_.rounds.size, 0, INT64_MAX,
                       "The most messages in a round. 0 for no limit.");
    decoding_.Declare(
        options, decode::DecodeOptions::Input::kMessages, {"lines", "flume-avro"},
        [this](std::size_t index) { settings_.wrapping = static_cast<Wrapping>(index); },
        "What a message's value is: the record itself, an event that Flume has wrapped, or a row or change "
        "to "
        "decode.");
    options.Add("headers", &settings_.headers,
                "Kafka headers that become columns. With flume-avro, the event's headers that are columns "
                "even where it lacks them.");
    options.Add("discovery_interval", &settings_.discovery_interval,
                "How often to look for new partitions and topics.");
    cluster_.Declare(options, kReservedInSource);
  }

  Result<std::unique_ptr<Source>> Make(const Url& url, const PipelineContext& context) override {
    SourceSettings settings = settings_;
    settings.cluster = LEVADA_TRY(cluster_.Make(url, kGroupDefaults));
    settings.committed_only =
        LEVADA_TRY(settings.cluster.properties.Get("isolation.level")) == "read_committed";
    settings.discovery_interval =
        std::clamp(settings.discovery_interval, kLeastDiscoveryInterval, kMostDiscoveryInterval);
    LEVADA_TRY(CheckGroup());
    if (settings.start_group.empty())
      settings.start_group = settings.group.empty() ? settings.offsets_group : settings.group;
    if (settings.start == Start::kGroup && settings.start_group.empty())
      return Fail(ErrorKind::kConfig, "start=group needs the option group, offsets_group or start_group");
    for (const std::string& name : settings.headers) {
      if (MessageDecoder::IsOwnColumn(name) || std::ranges::count(settings.headers, name) > 1)
        return Fail(ErrorKind::kConfig, "headers: there is already a column '{}'", name);
    }
    LEVADA_TRY(ChooseTopics(url, settings));
    if (decoding_.format() && !settings.headers.empty())
      return Fail(ErrorKind::kConfig, "the option headers is only for lines and flume-avro");
    return decoding_.Wrap(MakeSource(std::move(settings)), context, settings_.rounds.is_on());
  }

 private:
  Result<void> CheckGroup() const {
    if (settings_.group.empty()) return {};
    if (!settings_.offsets_group.empty()) {
      return Fail(ErrorKind::kConfig, "group and offsets_group cannot both be set")
          .Hint("a group that is joined shows its offsets too");
    }
    if (!settings_.rounds.is_on()) return {};
    return Fail(ErrorKind::kConfig, "a round takes all partitions, so the members of a group cannot read one")
        .Hint("run one process, with offsets_group in place of group");
  }

  Result<void> ChooseTopics(const Url& url, SourceSettings& settings) const {
    std::set<std::string> named;
    for (const std::string_view name :
         SplitList(std::string_view(url.path).substr(url.path.empty() ? 0 : 1), ',')) {
      if (!IsTopicName(name)) return NotATopicName(name);
      named.emplace(name);
    }
    if (named.empty() == topics_regex_.empty()) {
      return Fail(ErrorKind::kConfig, "{}", named.empty() ? "no topic is given" : "topics are given twice")
          .Hint("write kafka://HOST:PORT/TOPIC[,TOPIC], or leave the path out and set topics_regex");
    }
    if (!named.empty()) {
      settings.topics.assign(named.begin(), named.end());
      settings.wants = [named](const std::string& topic) { return named.contains(topic); };
      return {};
    }
    const auto regex = std::make_shared<const RE2>(topics_regex_, RE2::Quiet);
    if (!regex->ok()) return Fail(ErrorKind::kConfig, "topics_regex: {}", regex->error());
    // A pipeline that read its own checkpoints would make more of them without end.
    settings.wants = [regex](const std::string& topic) {
      return !topic.starts_with("__") && topic != kDefaultCheckpointTopic && RE2::FullMatch(topic, *regex);
    };
    return {};
  }

  SourceSettings settings_{.discovery_interval = std::chrono::seconds(10)};
  std::string topics_regex_;
  ClusterOptions cluster_;
  decode::DecodeOptions decoding_;
};

}  // namespace

std::unique_ptr<SourceConnector> MakeSourceConnector() { return std::make_unique<KafkaSourceConnector>(); }

}  // namespace levada::kafka
