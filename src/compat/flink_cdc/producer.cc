#include "compat/flink_cdc/producer.h"

#include <re2/re2.h>

#include <array>
#include <optional>
#include <utility>

#include "compat/flink_cdc/key_store.h"

namespace levada::compat::flink_cdc {
namespace {

/// Properties whose values mean the same under another name.
constexpr auto kRenamed = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"properties.client.id", "client.id"},
    {"properties.compression.type", "compression"},
    {"properties.enable.idempotence", "enable.idempotence"},
    {"properties.max.request.size", "message.max.bytes"},
});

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

void Login(Section& sink, std::vector<Setting>& options, Findings& findings) {
  const std::string_view mechanism =
      sink.TakeChoice("properties.sasl.mechanism", {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"});
  sink.Require("properties.sasl.mechanism");
  const Setting* jaas = sink.Require("properties.sasl.jaas.config");
  if (jaas == nullptr) return;
  const std::optional<std::string> user = JaasOption(jaas->text, "username");
  const std::optional<std::string> password = JaasOption(jaas->text, "password");
  if (!user || !password) {
    findings.Refuse(*jaas, "levada logs in only with a username and a password");
    return;
  }
  options.push_back({"sasl", std::string(mechanism), jaas->place});
  options.push_back({"user", *user, jaas->place});
  options.push_back({"password", *password, jaas->place});
}

void Tls(Section& sink, std::vector<Setting>& options, const Invocation& invocation) {
  options.push_back({"tls", "true", sink.place()});
  const Setting* check = sink.Take("properties.ssl.endpoint.identification.algorithm");
  if (check != nullptr && check->text.empty()) {
    options.push_back({"ssl.endpoint.identification.algorithm", "none", check->place});
  }

  constexpr std::string_view kTrustStore = "properties.ssl.truststore.location";
  const Setting* type = sink.Take("properties.ssl.truststore.type");
  if (type != nullptr && type->text == "PEM") {
    if (const Setting* file = sink.Take(kTrustStore)) options.push_back({"tls_ca", file->text, file->place});
  } else {
    IgnoreReplacedKeyStore(sink, {kTrustStore}, {"sink.tls_ca"}, invocation);
  }
  IgnoreReplacedKeyStore(sink, {"properties.ssl.keystore.location"}, {"sink.tls_cert", "sink.tls_key"},
                         invocation);
  sink.Ignore({"properties.ssl.truststore.password", "properties.ssl.keystore.password",
               "properties.ssl.keystore.type", "properties.ssl.key.password"});
}

}  // namespace

std::vector<Setting> TranslateProducer(Section& sink, const Invocation& invocation, Findings& findings) {
  std::vector<Setting> options;
  const std::string_view protocol =
      sink.TakeChoice("properties.security.protocol", {"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"});
  if (protocol.starts_with("SASL")) Login(sink, options, findings);
  if (protocol.ends_with("SSL")) Tls(sink, options, invocation);
  for (const auto& [java, ours] : kRenamed) {
    if (const Setting* said = sink.Take(java))
      options.push_back({std::string(ours), said->text, said->place});
  }
  // levada waits for every replica, retries without end and sizes its own batches.
  sink.Ignore({"properties.acks", "properties.batch.size", "properties.buffer.memory",
               "properties.delivery.timeout.ms", "properties.group.id", "properties.linger.ms",
               "properties.max.block.ms", "properties.max.in.flight.requests.per.connection",
               "properties.request.timeout.ms", "properties.retries", "properties.retry.backoff.ms",
               "properties.transaction.timeout.ms"});
  return options;
}

}  // namespace levada::compat::flink_cdc
