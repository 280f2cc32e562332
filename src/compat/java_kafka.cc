#include "compat/java_kafka.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <array>
#include <optional>
#include <utility>

#include "base/strings.h"
#include "compat/key_store.h"

namespace levada::compat {
namespace {

/// The value of an option of a JAAS login module.
std::optional<std::string> JaasOption(const std::string& config, std::string_view name) {
  std::string_view rest = config;
  std::array<std::string, 4> found;
  static const RE2 kOption(R"re((\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;]+)))re");
  while (RE2::FindAndConsume(&rest, kOption, found.data(), &found[1], &found[2], &found[3])) {
    if (found[0] != name) continue;
    std::string value = found[1] + found[2] + found[3];
    RE2::GlobalReplace(&value, R"(\\(.))", R"(\1)");
    return value;
  }
  return std::nullopt;
}

void Login(JavaKafka& java, std::vector<Setting>& options) {
  Section& section = java.section;
  const std::string_view mechanism =
      section.TakeChoice(java.prefix + "sasl.mechanism", {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"});
  section.Require(java.prefix + "sasl.mechanism");
  const Setting* jaas = section.Require(java.prefix + "sasl.jaas.config");
  if (jaas == nullptr) return;
  const std::optional<std::string> user = JaasOption(jaas->text, "username");
  const std::optional<std::string> password = JaasOption(jaas->text, "password");
  if (!user || !password) {
    java.findings.Refuse(*jaas, "levada logs in only with a username and a password");
    return;
  }
  options.push_back({"sasl", std::string(mechanism), jaas->place});
  options.push_back({"user", *user, jaas->place});
  options.push_back({"password", *password, jaas->place});
}

void Ignore(JavaKafka& java, Section::Keys names) {
  for (const std::string_view name : names) java.section.Ignore({java.prefix + std::string(name)});
}

/// For a property whose values mean the same under another name.
void Rename(JavaKafka& java, const std::string& theirs, std::string ours, std::vector<Setting>& options) {
  if (const Setting* said = java.section.Take(java.prefix + theirs))
    options.push_back({std::move(ours), said->text, said->place});
}

void Tls(JavaKafka& java, const std::string& endpoint, std::vector<Setting>& options) {
  Section& section = java.section;
  options.push_back({"tls", "true", section.place()});
  const Setting* check = section.Take(java.prefix + "ssl.endpoint.identification.algorithm");
  if (check != nullptr && check->text.empty()) {
    options.push_back({"ssl.endpoint.identification.algorithm", "none", check->place});
  }

  const Setting* type = section.Take(java.prefix + "ssl.truststore.type");
  if (type != nullptr && type->text == "PEM") {
    Rename(java, "ssl.truststore.location", "tls_ca", options);
  } else {
    IgnoreReplacedKeyStore(section, {java.prefix + "ssl.truststore.location"}, {endpoint + ".tls_ca"},
                           java.invocation);
  }
  IgnoreReplacedKeyStore(section, {java.prefix + "ssl.keystore.location"},
                         {endpoint + ".tls_cert", endpoint + ".tls_key"}, java.invocation);
  Ignore(java, {"ssl.truststore.password", "ssl.keystore.password", "ssl.keystore.type", "ssl.key.password"});
}

/// What producers and consumers have in common. `endpoint` is "sink" or "source".
std::vector<Setting> ClientOptions(JavaKafka& java, const std::string& endpoint) {
  std::vector<Setting> options;
  const std::string_view protocol = java.section.TakeChoice(
      java.prefix + "security.protocol", {"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"});
  if (protocol.starts_with("SASL")) Login(java, options);
  if (protocol.ends_with("SSL")) Tls(java, endpoint, options);
  Rename(java, "client.id", "client.id", options);
  Ignore(java, {"connections.max.idle.ms", "metadata.max.age.ms", "receive.buffer.bytes",
                "reconnect.backoff.ms", "request.timeout.ms", "retry.backoff.ms", "send.buffer.bytes"});
  return options;
}

}  // namespace

std::vector<Setting> JavaKafka::ProducerOptions() {
  std::vector<Setting> options = ClientOptions(*this, "sink");
  Rename(*this, "compression.type", "compression", options);
  Rename(*this, "enable.idempotence", "enable.idempotence", options);
  Rename(*this, "max.request.size", "message.max.bytes", options);
  // levada waits for every replica, retries without end and sizes its own batches.
  Ignore(*this,
         {"acks", "batch.size", "buffer.memory", "delivery.timeout.ms", "group.id", "linger.ms",
          "max.block.ms", "max.in.flight.requests.per.connection", "retries", "transaction.timeout.ms"});
  return options;
}

std::vector<Setting> JavaKafka::ConsumerOptions() {
  std::vector<Setting> options = ClientOptions(*this, "source");
  // levada keeps its offsets in the sink, times its own sessions and sizes its own fetches.
  Ignore(*this, {"auto.commit.interval.ms", "enable.auto.commit", "fetch.max.bytes", "fetch.max.wait.ms",
                 "fetch.min.bytes", "heartbeat.interval.ms", "max.partition.fetch.bytes",
                 "max.poll.interval.ms", "max.poll.records", "session.timeout.ms", "timeout.ms"});
  return options;
}

std::string TranslateBrokers(const Setting& servers, Findings& findings) {
  std::string brokers = fmt::to_string(fmt::join(SplitList(servers.text, ','), ","));
  RE2::GlobalReplace(&brokers, R"(\w+://)", "");  // Java's client passes over a listener's name.
  if (!RE2::FullMatch(brokers, R"([\w.:,\[\]-]+)")) findings.Refuse(servers, "must be HOST:PORT,HOST:PORT");
  return brokers;
}

}  // namespace levada::compat
