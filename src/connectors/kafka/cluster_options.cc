#include "connectors/kafka/cluster_options.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/authorities.h"
#include "base/file.h"

namespace levada::kafka {
namespace {

constexpr std::uint16_t kDefaultPort = 9092;
constexpr std::array kMechanismNames = {"SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"};

constexpr auto kReserved = std::to_array<ReservedProperty>({
    {"allow.auto.create.topics", "a sink creates its topics itself, and a source creates none"},
    {"bootstrap.servers", "the URL names the brokers"},
    {"metadata.broker.list", "the URL names the brokers"},
});

Result<void> CheckFree(std::string_view name, std::span<const ReservedProperty> reserved) {
  const auto found = std::ranges::find(reserved, name, &ReservedProperty::name);
  if (found == reserved.end()) return {};
  return Fail(ErrorKind::kConfig, "cannot be set: {}", found->reason);
}

std::string BrokerList(const Url& url) {
  std::string list;
  for (const auto& [name, port] : url.hosts) {
    list += fmt::format("{}{}:{}", list.empty() ? "" : ",", name.contains(':') ? "[" + name + "]" : name,
                        port.value_or(kDefaultPort));
  }
  return list;
}

}  // namespace

void ClusterOptions::Declare(OptionSet& options, std::span<const ReservedProperty> reserved,
                             PropertyCheck check) {
  options.Add("user", &user_, "The SASL account, if the URL does not name it.");
  options.Add("password", &password_, "The account's password, if the URL does not hold it.");
  options.AddChoice("sasl", &mechanism_, {"scram-sha-512", "scram-sha-256", "plain"},
                    "How the account logs in. plain sends the password itself, so use it with TLS.");
  options.Add("tls", &tls_, "Use TLS, and verify the brokers. Any of the next three options turns it on.");
  options.Add("tls_ca", &tls_ca_, "A CA certificate file, in place of the system's authorities.");
  options.Add("tls_cert", &tls_cert_, "A client certificate file.");
  options.Add("tls_key", &tls_key_, "The key of that certificate.");
  options.Add("timeout", &timeout_, "How long to wait for a connection, a new topic or the saved position.");
  options.AddFamily(
      "PROPERTY", Properties::Knows,
      [this, reserved, check](std::string_view name, std::string_view value) -> Result<void> {
        // librdkafka takes a topic's properties with or without this.
        constexpr std::string_view kPrefix = "topic.";
        const std::string_view bare = name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0);
        LEVADA_TRY(CheckFree(bare, kReserved));
        LEVADA_TRY(CheckFree(bare, reserved));
        if (check != nullptr) LEVADA_TRY(check(bare, value));
        LEVADA_TRY(Properties{{std::string(name), std::string(value)}}.ToConfig());
        properties_.Set(name, value);
        return {};
      },
      "Any property of librdkafka, such as client.id or message.max.bytes. It wins over the options above.");
}

Result<Cluster> ClusterOptions::Make(const Url& url, const Properties& defaults) const {
  if (url.hosts.empty())
    return Fail(ErrorKind::kConfig, "no broker is given").Hint("write kafka://HOST:PORT/TOPIC");
  const std::string user = user_.empty() ? url.user : user_;
  const std::string password = password_.text.empty() ? url.password.value_or("") : password_.text;
  if (user.empty() != password.empty()) return Fail(ErrorKind::kConfig, "user and password go together");

  const std::string brokers = BrokerList(url);
  const bool tls = tls_ || !tls_ca_.empty() || !tls_cert_.empty();
  Properties properties{
      {"bootstrap.servers", brokers},
      {"client.id", "levada"},
      {"security.protocol", fmt::format("{}{}", user.empty() ? "" : "sasl_", tls ? "ssl" : "plaintext")},
      {"allow.auto.create.topics", "false"},
      {"enable.metrics.push", "false"},
      // librdkafka also waits half of this between a bootstrap connection and the first to a broker.
      {"reconnect.backoff.ms", "20"},
      {"reconnect.backoff.max.ms", "1000"},
      {"socket.keepalive.enable", "true"},
  };
  if (!user.empty()) {
    properties.Set("sasl.mechanism", kMechanismNames.at(std::to_underlying(mechanism_)));
    properties.Set("sasl.username", user);
    properties.Set("sasl.password", password);
  }
  // librdkafka asks for OAuth's tokens with libcurl, and takes no file beside a `pem`.
  if (properties_.Has("sasl.oauthbearer.token.endpoint.url") && !properties_.Has("https.ca.pem") &&
      !AuthoritiesFile().empty())
    properties.Set("https.ca.location", AuthoritiesFile());
  return Cluster{.address = brokers,
                 .properties = properties.With(LEVADA_TRY(TlsFiles())).With(defaults).With(properties_),
                 .timeout = std::clamp<std::chrono::milliseconds>(timeout_, std::chrono::seconds(1),
                                                                  std::chrono::hours(1))};
}

Result<Properties> ClusterOptions::TlsFiles() const {
  if (tls_cert_.empty() != tls_key_.empty())
    return Fail(ErrorKind::kConfig, "tls_cert and tls_key go together");
  Properties files;
  for (const auto& [property, path] : {std::pair{"ssl.ca.location", tls_ca_},
                                       {"ssl.certificate.location", tls_cert_},
                                       {"ssl.key.location", tls_key_}}) {
    if (path.empty()) continue;
    if (Result<File> file = File::Open(path, 0); !file) return std::move(file).error().As(ErrorKind::kConfig);
    files.Set(property, path);
  }
  return files;
}

}  // namespace levada::kafka
