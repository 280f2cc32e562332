#include "databases/postgres/postgres_database.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "databases/login.h"
#include "databases/postgres/catalog.h"
#include "databases/postgres/values.h"

namespace levada::postgres {
namespace {

constexpr sql::Engine kEngine = sql::Engine::kPostgres;
constexpr std::uint16_t kDefaultPort = 5432;

class PostgresSession final : public sql::Session {
 public:
  PostgresSession(Connection connection, sql::TextColumns as_text)
      : connection_(std::move(connection)), as_text_(std::move(as_text)) {}

  [[nodiscard]] sql::Engine engine() const override { return kEngine; }
  [[nodiscard]] std::string error_code() const override { return connection_.error_code(); }

  Result<std::uint64_t> Execute(std::string_view sql) override { return connection_.Execute(sql); }
  Result<std::vector<sql::TextRow>> Query(std::string_view sql) override { return connection_.Query(sql); }
  Result<sql::Answers> QueryAll(std::span<const sql::Request> requests) override {
    return connection_.QueryAll(requests);
  }

  Result<std::vector<TableName>> ListTables() override { return postgres::ListTables(connection_); }

  Result<std::optional<sql::Relation>> Describe(const TableName& table) override {
    return std::move(LEVADA_TRY(DescribeAll({&table, 1})).front());
  }

  Result<std::vector<std::optional<sql::Relation>>> DescribeAll(std::span<const TableName> tables) override {
    return postgres::Describe(connection_, tables, as_text_);
  }

  Result<sql::Relation> DescribeQuery(std::string_view query, const TableName& as) override {
    return postgres::DescribeQuery(connection_, query, as, as_text_);
  }

  Result<sql::Relation> Narrow(const sql::Relation& relation, std::span<const std::size_t> columns) override {
    return sql::Narrowed(relation, columns);
  }

  Result<std::unique_ptr<sql::Scan>> Select(const sql::Relation& relation,
                                            std::string_view clauses) override {
    const std::string select = fmt::format("SELECT {} FROM {} ", SelectList(*relation.schema), relation.from);
    const std::vector<ResultField> fields =
        LEVADA_TRY(connection_.BeginScan(select + "LIMIT 0", select + std::string(clauses)));
    Result<sql::RowsDecoder> decoder = MakeDecoder(relation.schema, fields);
    if (!decoder) {
      LEVADA_TRY(connection_.SkipScan());
      return std::move(decoder).error();
    }
    return sql::MakeBufferedScan([this] { return connection_.NextScanRow(); }, *std::move(decoder));
  }

  Result<std::uint64_t> Load(std::string_view sql, std::span<const std::string_view> data) override {
    return connection_.Load(sql, data);
  }

  Result<std::uint64_t> ExecuteEach(std::string_view /*sql*/,
                                    std::span<const sql::Parameter> /*parameters*/) override {
    return Fail(ErrorKind::kFailed, "rows go to PostgreSQL by Load");
  }

 private:
  Connection connection_;
  sql::TextColumns as_text_;
};

struct Settings {
  Keywords keywords;
  std::chrono::seconds timeout{};
  std::string address;
  std::string schema = "public";
  bool row_security = false;
  sql::TextColumns as_text;
};

class PostgresDatabase final : public sql::Database {
 public:
  explicit PostgresDatabase(Settings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] sql::Engine engine() const override { return kEngine; }
  [[nodiscard]] std::string address() const override { return settings_.address; }
  [[nodiscard]] std::string home() const override { return settings_.schema; }

  [[nodiscard]] Result<std::unique_ptr<sql::Session>> Connect(const std::stop_token& stop) const override {
    Connection connection = LEVADA_TRY(
        Connection::Open(settings_.keywords, settings_.timeout, stop).While("connecting to {}", address()));
    // So that a name in a user's query means what it does in `tables`. With row_security off, a statement
    // fails where a policy would have hidden rows from it.
    const std::string first = LEVADA_TRY(sql::QuoteText(kEngine, sql::QuoteName(kEngine, home())));
    LEVADA_TRY(connection.Execute(
        fmt::format("SELECT set_config('search_path', concat_ws(',', {}, "
                    "nullif(current_setting('search_path'), '')), false); SET row_security = {}",
                    first, settings_.row_security)));
    return std::make_unique<PostgresSession>(std::move(connection), settings_.as_text);
  }

 private:
  Settings settings_;
};

std::string SslMode(const sql::Login& login) {
  using enum sql::Login::Tls;
  if (login.tls == kOff) return "disable";
  if (login.tls == kVerifyCa) return "verify-ca";
  if (!login.tls_ca.empty()) return "verify-full";
  return login.tls == kOn || !login.tls_cert.empty() ? "require" : "prefer";
}

/// A source that went from one standby to another could go back in time.
const char* WantedHost(sql::Role role, std::size_t hosts) {
  if (role == sql::Role::kSink) return "read-write";
  return hosts > 1 ? "primary" : "any";
}

/// libpq takes a socket as its directory, and the port that its name ends with.
std::vector<Url::Host> HostsOf(const sql::Login& login, const Url& url) {
  constexpr std::string_view kSocketName = "/.s.PGSQL.";
  if (login.socket.empty()) return url.hosts;
  const std::size_t name = login.socket.rfind(kSocketName);
  if (name == std::string::npos)
    return {{login.socket, url.hosts.empty() ? std::nullopt : url.hosts[0].port}};
  return {{login.socket.substr(0, name),
           ParseNumber<std::uint16_t>(login.socket.substr(name + kSocketName.size()))}};
}

class PostgresOptions final : public sql::DatabaseOptions {
 public:
  void Declare(OptionSet& options) override {
    login_.Declare(options);
    options.Add("schema", &settings_.schema, "The schema of a table that is named without one.");
    options.Add("row_security", &settings_.row_security,
                "Let row-level security hide rows from levada. By default such a table is refused.");
    settings_.as_text.Declare(options);
  }

  [[nodiscard]] Result<std::shared_ptr<const sql::Database>> Locate(const Url& url,
                                                                    sql::Role role) const override {
    constexpr int kProbes = 3;
    const sql::Login login = LEVADA_TRY(login_.With(url));
    std::vector<std::string> names;
    std::vector<std::uint16_t> ports;
    for (const Url::Host& host : HostsOf(login, url)) {
      names.push_back(host.name);
      ports.push_back(host.port.value_or(kDefaultPort));
    }
    Settings settings = settings_;
    settings.timeout = std::chrono::ceil<std::chrono::seconds>(login.timeout);
    const auto seconds = settings.timeout.count();
    const std::string probe_interval = std::to_string(std::max<std::int64_t>(1, seconds / (kProbes + 1)));
    settings.address = fmt::format("{}:{}", names.front(), ports.front());
    settings.keywords = {{"host", fmt::to_string(fmt::join(names, ","))},
                         {"port", fmt::to_string(fmt::join(ports, ","))},
                         {"dbname", sql::DatabaseOf(url)},
                         {"user", login.user},
                         {"password", login.password.text},
                         {"sslmode", SslMode(login)},
                         {"sslrootcert", login.tls_ca},
                         {"sslcert", login.tls_cert},
                         {"sslkey", login.tls_key},
                         {"target_session_attrs", WantedHost(role, names.size())},
                         {"connect_timeout", std::to_string(seconds)},
                         {"keepalives_idle", probe_interval},
                         {"keepalives_interval", probe_interval},
                         {"keepalives_count", std::to_string(kProbes)}};
    return std::make_shared<const PostgresDatabase>(std::move(settings));
  }

 private:
  sql::Login login_;
  Settings settings_;
};

}  // namespace

std::unique_ptr<sql::DatabaseOptions> MakeOptions() { return std::make_unique<PostgresOptions>(); }

}  // namespace levada::postgres
