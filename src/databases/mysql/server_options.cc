#include "databases/mysql/server_options.h"

#include <utility>

#include "databases/mysql/mysql_session.h"

namespace levada::mysql {
namespace {

bool TakesWrites(sql::Session& session) {
  const auto answer = session.Query("SELECT CONCAT(@@read_only) IN ('0', 'OFF')");
  return answer && answer->at(0).at(0) == "1";
}

class MySqlDatabase final : public sql::Database {
 public:
  MySqlDatabase(std::vector<ConnectOptions> hosts, std::string home, sql::Role role)
      : hosts_(std::move(hosts)), home_(std::move(home)), role_(role) {}

  [[nodiscard]] sql::Engine engine() const override { return sql::Engine::kMySql; }
  [[nodiscard]] std::string address() const override { return hosts_.front().Address(); }
  [[nodiscard]] std::string home() const override { return home_; }

  [[nodiscard]] Result<std::unique_ptr<sql::Session>> Connect(const std::stop_token& stop) const override {
    for (const ConnectOptions& host : std::span(hosts_).first(hosts_.size() - 1)) {
      auto session = OpenSession(host, home_, role_, stop);
      if (session && role_ == sql::Role::kSink && !TakesWrites(**session)) continue;
      if (session || session.error().kind() != ErrorKind::kTransient) return session;
    }
    return OpenSession(hosts_.back(), home_, role_, stop);
  }

 private:
  std::vector<ConnectOptions> hosts_;
  std::string home_;
  sql::Role role_;
};

TlsMode ModeOf(sql::Login::Tls tls) {
  static_assert(std::to_underlying(TlsMode::kVerifyCa) == std::to_underlying(sql::Login::Tls::kVerifyCa));
  return static_cast<TlsMode>(tls);
}

}  // namespace

Result<std::shared_ptr<const sql::Database>> ServerOptions::Locate(const Url& url, sql::Role role) const {
  std::vector<ConnectOptions> hosts = LEVADA_TRY(Hosts(url));
  return std::make_shared<const MySqlDatabase>(std::move(hosts), sql::DatabaseOf(url), role);
}

Result<std::vector<ConnectOptions>> ServerOptions::Hosts(const Url& url) const {
  const sql::Login login = LEVADA_TRY(login_.With(url));
  const ConnectOptions shared{.socket = login.socket,
                              .user = login.user,
                              .password = login.password.text,
                              .tls = ModeOf(login.tls),
                              .tls_ca = login.tls_ca,
                              .tls_cert = login.tls_cert,
                              .tls_key = login.tls_key,
                              .timeout = std::chrono::ceil<std::chrono::seconds>(login.timeout)};
  if (!shared.socket.empty()) return std::vector{shared};

  std::vector<ConnectOptions> hosts(url.hosts.size(), shared);
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    hosts[i].host = url.hosts[i].name;
    hosts[i].port = url.hosts[i].port.value_or(shared.port);
  }
  return hosts;
}

}  // namespace levada::mysql
