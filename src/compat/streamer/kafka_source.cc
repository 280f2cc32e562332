#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "compat/java_kafka.h"
#include "compat/streamer/paths.h"
#include "compat/streamer/schemas.h"
#include "compat/streamer/sources.h"

namespace levada::compat::streamer {
namespace {

constexpr std::int64_t kUsualRound = 5'000'000;

void TranslateStart(Job& job, Options& options) {
  const std::string reset = job.Key({"auto.offset.reset", "auto.reset.offsets"});
  if (job.props.Take(reset) == nullptr) {
    job.findings.notes.emplace_back(
        "a table with no checkpoint starts at the topic's end; auto.offset.reset=earliest reads what it "
        "holds");
  }
  const std::string_view start = job.props.TakeChoice(reset, {"latest", "earliest", "group"});
  options.Add("start", std::string(start));
  if (job.TakeFlag({".source.kafka.enable.commit.offset"})) {
    options.Copy("offsets_group", job.Require({"group.id"}));
  } else if (start == "group") {
    options.Copy("start_group", job.Require({"group.id"}));
  }
  // HoodieStreamer passes over lost messages unless told not to; levada only if told to.
  if (!job.props.TakeFlag(job.Key({".source.kafka.enable.failOnDataLoss"}), true))
    options.Add("on_loss", "skip");

  const std::string_view bare = job.props.TakeChoice(job.Key({".source.kafka.checkpoint.type"}),
                                                     {"string", "timestamp", "single_offset"});
  if (bare != "string") options.Add("bare_checkpoint", bare == "timestamp" ? "time" : "offset");
}

/// The registry is the client's, or else the one that has the source's schema.
void AddRegistry(Job& job, Options& options) {
  const Setting* login = job.Take({"basic.auth.user.info", "schema.registry.basic.auth.user.info"});
  if (login != nullptr && !std::ranges::contains(options.list, "registry_user", &Setting::key)) {
    const std::size_t colon = std::min(login->text.find(':'), login->text.size());
    options.Add("registry_user", login->text.substr(0, colon), login->place);
    options.Add("registry_password", login->text.substr(std::min(colon + 1, login->text.size())),
                login->place);
  }
  const Setting* url = job.Take({"schema.registry.url", ".schemaprovider.registry.url"});
  if (url == nullptr) {
    job.Require({"schema.registry.url"});
    return;
  }
  const std::string bare =
      TakeRegistryLogin({url->key, url->text.substr(0, url->text.find(",http")), url->place}, options);
  options.Add("registry", bare.substr(0, bare.find("/subjects/")), url->place);
}

/// Says what the messages hold.
void TranslateValues(Job& job, const SourceRequest& request, Options& options) {
  const bool is_debezium = request.class_name.contains("Debezium");
  const Setting* said = job.Take({".source.kafka.value.deserializer.class"});
  const std::string_view reader = said == nullptr ? "KafkaAvroDeserializer" : ShortName(said->text);
  const bool is_json =
      request.class_name == "JsonKafkaSource" || (is_debezium && reader == "StringDeserializer");
  const bool is_framed =
      !is_json && (reader == "KafkaAvroDeserializer" || reader == "KafkaAvroSchemaDeserializer");
  if (!is_json && !is_framed && reader != "ByteArrayDeserializer") {
    job.findings.Refuse(*said, fmt::format("levada has no {}", reader),
                        "it reads what KafkaAvroDeserializer and ByteArrayDeserializer do");
  }
  options.Add("format", is_json ? "json" : "avro");

  // Each of Debezium's framed messages is read by its own schema.
  if (!is_debezium || !is_framed) options.list.append_range(request.schema.list);
  if (is_debezium && !is_framed && request.schema.list.empty()) {
    if (const Setting* url = job.Require({".schemaprovider.registry.url"})) {
      options.Add("schema", TakeRegistryLogin(*url, options), url->place);
    }
  }
  if (std::ranges::contains(options.list, "schema", &Setting::key)) options.Add("extra_fields", "drop");
  if (is_framed) AddRegistry(job, options);
  if (is_debezium) {
    options.Add("flat_debezium", request.class_name.starts_with("Mysql") ? "mysql" : "postgres");
  } else {
    options.Add("skip_tombstones", "true");
  }
  if (job.TakeFlag({".source.kafka.append.offsets"})) options.Add("append_offsets", "true");
}

}  // namespace

TranslatedSource TranslateKafka(Job& job, const SourceRequest& request) {
  const Setting* protocol = job.Take({"security.protocol"});
  if (protocol != nullptr && AsciiLower(protocol->text).contains("ssl")) job.Use("ssl.");
  TranslatedSource source{.takes_schema = true};
  Options& options = source.options;
  const Setting* servers = job.Require({"bootstrap.servers", "metadata.broker.list"});
  const Setting* topic = job.Require({".source.kafka.topic"});
  if (servers != nullptr && topic != nullptr) {
    options.Add("url",
                fmt::format("kafka://{}/{}", TranslateBrokers(*servers, job.findings), Escaped(topic->text)),
                topic->place);
    if (topic->text.contains(',')) job.findings.Refuse(*topic, "must be one topic");
  }
  options.list.append_range(JavaKafka{job.props, "", job.invocation, job.findings}.ConsumerOptions());
  job.props.Ignore({"ssl.protocol", "ssl.enabled.protocols", "ssl.provider", "ssl.keymanager.algorithm",
                    "ssl.trustmanager.algorithm"});
  options.Copy("isolation.level", job.Take({"isolation.level"}));
  TranslateStart(job, options);
  TranslateValues(job, request, options);

  const auto most = job.NumberIn(job.Take({".kafka.source.maxEvents", ".source.kafka.maxEvents"}), 1);
  AddRounds(job, SourceLimit(job).value_or(most.value_or(kUsualRound)), options);
  if (request.class_name == "MysqlDebeziumSource") source.usual_payload = "debezium_mysql";
  if (request.class_name == "PostgresDebeziumSource") source.usual_payload = "debezium_postgres";
  return source;
}

}  // namespace levada::compat::streamer
