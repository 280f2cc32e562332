#include "connectors/kafka/sink_connector.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/strings.h"
#include "connectors/kafka/kafka_sink.h"
#include "connectors/kafka/topic_name.h"
#include "engine/identity.h"
#include "formats/format_options.h"

namespace levada::kafka {
namespace {

constexpr std::string_view kDefaultTopic = "{database}.{table}";
constexpr std::int64_t kMostPartitions = 100'000;
constexpr std::int64_t kMostReplicas = 100;
constexpr std::int64_t kByKey = -1;
constexpr int kMostInFlight = 5;
constexpr std::array kCodecNames = {"lz4", "zstd", "gzip", "snappy", "none"};

/// Consumers see a transaction only once it is committed, which flushes it, so records may as well wait for a
/// full batch. Besides, librdkafka spins while a record that is past this time waits for its turn.
constexpr std::string_view kLingerInTransactionsMs = "500";

/// How long a transaction may last beyond the pipeline's commit_interval. It is librdkafka's default timeout.
constexpr std::chrono::milliseconds kTransactionSlack = std::chrono::minutes(1);

constexpr auto kReservedInSink = std::to_array<ReservedProperty>({
    {"delivery.report.only.error", "levada must hear of every record"},
    {"partitioner", "keys are placed as Java's producer places them"},
    {"queue.buffering.max.kbytes", "the option `buffer` bounds the queue"},
    {"queue.buffering.max.messages", "the option `buffer` bounds the queue"},
    {"queuing.strategy", "records must stay in order"},
    {"transactional.id", "it follows from the pipeline's name and transactional_id_prefix"},
});

Result<void> CheckProperty(std::string_view name, std::string_view value) {
  if ((name == "acks" || name == "request.required.acks") && value != "all" && value != "-1") {
    return Fail(ErrorKind::kConfig, "must be all, or records could be lost after their position is saved");
  }
  if (name.starts_with("max.in.flight") && ParseNumber<int>(value) > kMostInFlight) {
    return Fail(ErrorKind::kConfig, "must be at most {}, or records could change their order", kMostInFlight);
  }
  return {};
}

/// A YAML map, or NAME=VALUE with commas between.
Result<std::vector<std::pair<std::string, std::string>>> PairsOf(const Setting& setting) {
  const auto malformed = [] {
    return Fail(ErrorKind::kConfig, "takes NAME=VALUE,NAME=VALUE or a map of text");
  };
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const Setting& member : setting.children) {
    if (member.key.empty() || member.shape != Setting::Shape::kText) {
      return malformed().Hint("put a value in quotes if it starts with {{");
    }
    pairs.emplace_back(member.key, member.text);
  }
  for (const std::string_view item : SplitList(setting.text, ',')) {
    const std::size_t equals = item.find('=');
    if (equals == 0 || equals == std::string_view::npos) return malformed();
    pairs.emplace_back(item.substr(0, equals), item.substr(equals + 1));
  }
  return pairs;
}

class KafkaConnector final : public SinkConnector {
 public:
  void Declare(OptionSet& options) override {
    format_.Declare(options);
    DeclareRecords(options);
    DeclareTopics(options);
    DeclareDelivery(options);
    cluster_.Declare(options, kReservedInSink, CheckProperty);
  }

  Result<std::unique_ptr<Sink>> Make(const Url& url, const PipelineContext& context) override {
    if (partition_ != kByKey && partitioning_ == Partitioning::kFirst) {
      return Fail(ErrorKind::kConfig, "partition and partitioning=first cannot both be set");
    }
    if (partitioning_ == Partitioning::kFirst) partition_ = 0;
    const bool has_topic = url.path.size() > 1;
    const std::string_view path = has_topic ? std::string_view(url.path).substr(1) : kDefaultTopic;
    if (!IsTopicName(checkpoint_topic_) || checkpoint_topic_ == path) {
      return Fail(ErrorKind::kConfig, "checkpoint_topic must name a topic of its own, not '{}'",
                  checkpoint_topic_);
    }
    Cluster cluster =
        LEVADA_TRY(MakeCluster(url, context.commit_interval.value_or(std::chrono::milliseconds())));
    const int most_record_bytes = LEVADA_TRY(cluster.properties.GetNumber("message.max.bytes"));
    if (most_record_bytes > LEVADA_TRY(Properties().GetNumber("message.max.bytes"))) {
      shape_.config.try_emplace("max.message.bytes", std::to_string(most_record_bytes));
    }
    std::unique_ptr<Encoder> encoder = LEVADA_TRY(format_.MakeEncoder());
    auto topic = LEVADA_TRY(ParseTopicTemplate(path));
    auto record_topic = has_topic ? std::optional(LEVADA_TRY(ParseRecordTopicTemplate(path))) : std::nullopt;
    SinkSettings settings{
        .cluster = std::move(cluster),
        .topic = std::move(topic),
        .record_topic = std::move(record_topic),
        .only_topic = path.contains('{') ? "" : std::string(path),
        .topic_shape = shape_,
        .headers = headers_,
        .zone = format_.time_zone(),
        .messages = {.key = key_,
                     .tombstones = tombstones_ == Tombstones::kAuto ? encoder->uses_tombstones()
                                                                    : tombstones_ == Tombstones::kTrue,
                     // The rest is for Kafka's framing and the headers.
                     .most_bytes = static_cast<std::size_t>(most_record_bytes) / 10 * 9},
        .partition = partition_ == kByKey ? std::nullopt : std::optional(partition_),
        .partition_column = partition_column_,
        .timestamp_column = timestamp_column_,
        .most_record_bytes = static_cast<std::size_t>(most_record_bytes),
        .buffer_bytes = buffer_.bytes,
        .checkpoint_topic = checkpoint_topic_,
        .pipeline = DirectoryNameFor(context.name),
        .is_transactional = guarantee_ == Guarantee::kExactlyOnce,
        .transactional_id_prefix = transactional_id_prefix_};
    // Options that do not go together show even with nothing to encode.
    ChangeBatch none;
    Messages unused;
    LEVADA_TRY(encoder->EncodeMessages(none, settings.messages, unused));
    return MakeSink(std::move(settings), std::move(encoder));
  }

 private:
  enum class Guarantee : std::uint8_t { kExactlyOnce, kAtLeastOnce };
  enum class Partitioning : std::uint8_t { kKey, kFirst };
  enum class Tombstones : std::uint8_t { kAuto, kTrue, kFalse };
  enum class Codec : std::uint8_t { kLz4, kZstd, kGzip, kSnappy, kNone };

  void DeclareRecords(OptionSet& options) {
    options.Add("key", &key_, "The columns that make a record's key, in place of the table's own.");
    options.AddChoice("partitioning", &partitioning_, {"key", "first"},
                      "Spread rows over partitions by key, or keep them all in order in the first.");
    options.AddInteger("partition", &partition_, 0, kMostPartitions,
                       "The partition for all rows, whatever their keys.");
    options.Add("partition_column", &partition_column_,
                "A column that holds each row's partition. Where it is NULL, the options above decide.");
    options.Add("timestamp_column", &timestamp_column_,
                "A column that holds each record's time, as an instant or in milliseconds since 1970. "
                "Default: when it is sent.");
    options.AddChoice("tombstones", &tombstones_, {"auto", "true", "false"},
                      "Follow each delete with its key and no value. With auto, the format decides.");
    options.AddNested(
        "headers", "NAME=TEMPLATE,...", "",
        [this](const Setting& setting) -> Result<void> {
          for (const auto& [name, text] : LEVADA_TRY(PairsOf(setting))) {
            NameTemplate value = LEVADA_TRY(NameTemplate::Parse(text, NameTemplate::Verbatim));
            const bool is_field =
                value.has_columns() && text.starts_with('{') && text.find('}') + 1 == text.size();
            std::string only_column = is_field ? text.substr(1, text.find_first_of(":}") - 1) : "";
            headers_.emplace_back(name, std::move(value), std::move(only_column));
          }
          return {};
        },
        "Headers for every record, whose values take the same fields as the topic.");
    options.AddChoice("compression", &codec_, {"lz4", "zstd", "gzip", "snappy", "none"},
                      "How records are compressed.");
  }

  void DeclareTopics(OptionSet& options) {
    options.AddInteger("partitions", &shape_.partitions, 1, kMostPartitions,
                       "Of a topic that levada creates. Default: the broker's.");
    options.AddInteger("replication_factor", &shape_.replication_factor, 1, kMostReplicas,
                       "Of a topic that levada creates. Default: the broker's.");
    options.AddNested(
        "topic_config", "NAME=VALUE,...", "",
        [this](const Setting& setting) -> Result<void> {
          shape_.config.insert_range(LEVADA_TRY(PairsOf(setting)));
          return {};
        },
        "Kafka's settings for a topic that levada creates, such as cleanup.policy=compact.");
  }

  void DeclareDelivery(OptionSet& options) {
    options.AddChoice(
        "delivery", &guarantee_, {"exactly-once", "at-least-once"},
        "exactly-once uses transactions, and consumers must set isolation.level=read_committed.");
    options.Add("checkpoint_topic", &checkpoint_topic_,
                "The compacted topic that keeps positions. Pipelines may share it.");
    options.Add("transactional_id_prefix", &transactional_id_prefix_,
                "Starts the transactional id, which the pipeline's name ends. Change it only while the "
                "pipeline is stopped.");
    options.Add("buffer", &buffer_,
                "The most memory for records that the brokers have not yet acknowledged.");
  }

  Result<Cluster> MakeCluster(const Url& url, std::chrono::milliseconds commit_interval) const {
    Properties defaults{{"compression.codec", kCodecNames.at(std::to_underlying(codec_))},
                        {"enable.idempotence", "true"}};
    if (guarantee_ == Guarantee::kExactlyOnce) {
      const auto timeout =
          std::min<std::chrono::milliseconds>(commit_interval, std::chrono::days(1)) + kTransactionSlack;
      defaults.Set("linger.ms", kLingerInTransactionsMs);
      defaults.Set("transaction.timeout.ms", std::to_string(timeout.count()));
    }
    Cluster cluster = LEVADA_TRY(cluster_.Make(url, defaults));
    Properties& properties = cluster.properties;
    const int timeout_ms = LEVADA_TRY(properties.GetNumber("transaction.timeout.ms"));
    if (guarantee_ == Guarantee::kExactlyOnce && commit_interval.count() >= timeout_ms) {
      return Fail(ErrorKind::kConfig,
                  "commit_interval must be shorter than transaction.timeout.ms, which is {}", timeout_ms)
          .Hint("Kafka would abort every transaction before its commit");
    }
    if (LEVADA_TRY(properties.Get("enable.idempotence")) == "true") return cluster;
    if (guarantee_ == Guarantee::kExactlyOnce) {
      return Fail(ErrorKind::kConfig, "enable.idempotence=false needs delivery=at-least-once");
    }
    properties.Set("max.in.flight", "1");  // Or a request that is retried would fall behind the next.
    return cluster;
  }

  FormatOptions format_;
  ClusterOptions cluster_;
  std::vector<std::string> key_;
  Partitioning partitioning_ = Partitioning::kKey;
  std::int64_t partition_ = kByKey;
  std::string partition_column_;
  std::string timestamp_column_;
  Tombstones tombstones_ = Tombstones::kAuto;
  std::vector<HeaderTemplate> headers_;
  Codec codec_ = Codec::kLz4;
  TopicShape shape_;
  Guarantee guarantee_ = Guarantee::kExactlyOnce;
  std::string checkpoint_topic_{kDefaultCheckpointTopic};
  std::string transactional_id_prefix_ = "levada-";
  ByteSize buffer_{32'000'000};
};

}  // namespace

std::unique_ptr<SinkConnector> MakeSinkConnector() { return std::make_unique<KafkaConnector>(); }

}  // namespace levada::kafka
