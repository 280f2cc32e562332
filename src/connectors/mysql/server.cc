#include "connectors/mysql/server.h"

#include <random>

#include "base/strings.h"
#include "databases/mysql/client/sql_text.h"

namespace levada::mysql {
namespace {

constexpr std::string_view kReadSettings =
    "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', 'binlog_row_image', "
    "'binlog_row_value_options', 'binlog_order_commits', 'binlog_storage_engine', 'gtid_mode', "
    "'log_slave_updates', 'log_replica_updates', 'lower_case_table_names', 'server_id', 'version', "
    "'binlog_expire_logs_seconds', 'binlog_expire_logs_auto_purge', 'expire_logs_days')";

/// MariaDB has no UUID, but the members of one replication group must differ in their ids.
const char* IdentityQuery(const ServerVersion& version) {
  return version.mariadb ? "SELECT CONCAT('mariadb-', @@global.server_id)" : "SELECT @@server_uuid";
}

std::uint32_t RandomServerId() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint32_t>(1U << 30, (1U << 31) - 1)(source);
}

}  // namespace

Result<Server> Server::Open(const ConnectOptions& options, const std::stop_token& stop) {
  Connection opened = LEVADA_TRY(Connection::Open(options, stop));
  Server server(options, std::move(opened));
  const auto answers = LEVADA_TRY(server.connection_.QueryAll(
      {{{IdentityQuery(server.version())}, {std::string(kReadSettings)}, {"SELECT CURRENT_USER()"}}}));
  server.identity_ = answers[0].at(0).at(0);
  for (const Connection::Row& row : answers[1]) server.settings_[row.at(0)] = row.at(1);

  const std::string& user = answers[2].at(0).at(0);
  const std::size_t at = user.rfind('@');
  server.account_ = QuoteName(user.substr(0, at)) + "@" + QuoteName(user.substr(at + 1));
  return server;
}

Result<Connection> Server::Connect(const std::stop_token& stop) const {
  Connection connection = LEVADA_TRY(Connection::Open(options_, stop));
  if (LEVADA_TRY(connection.QueryRow(IdentityQuery(connection.version()))).front() != identity_) {
    return Fail(ErrorKind::kTransient, "{} now leads to another server", address())
        .Hint("if it is a load balancer, give the address of one server");
  }
  return connection;
}

Result<ServerFeed> Server::OpenFeed(std::variant<LogPosition, GtidSet> from, std::uint32_t server_id,
                                    const std::stop_token& stop) const {
  Connection connection = LEVADA_TRY(Connect(stop));
  return ServerFeed::Open(std::move(connection), {.from = std::move(from),
                                                  .server_id = server_id != 0 ? server_id : RandomServerId(),
                                                  .timeout = options_.timeout,
                                                  .grant = GrantStatement("REPLICATION SLAVE")});
}

std::string_view Server::Setting(const std::string& name) const {
  const auto found = settings_.find(name);
  return found == settings_.end() ? std::string_view() : found->second;
}

CommitRules Server::commit_rules() const {
  return {.server_id = ParseNumber<std::uint32_t>(Setting("server_id")).value_or(0),
          .mariadb = version().mariadb,
          .gtids = version().mariadb || Setting("gtid_mode") == "ON",
          .commits_in_order = Setting("binlog_order_commits") == "ON"};
}

std::string Server::GrantStatement(std::string_view privilege, std::string_view object) const {
  return fmt::format("GRANT {} ON {} TO {}", privilege, object, account_);
}

}  // namespace levada::mysql
