#pragma once

#include <map>
#include <string>

#include "connectors/mysql/binlog/server_feed.h"
#include "connectors/mysql/copy/floor.h"

namespace levada::mysql {

/// One particular server, which an address may stop leading to.
class Server {
 public:
  static Result<Server> Open(const ConnectOptions& options, const std::stop_token& stop);

  /// For questions from the thread that reads the binlog.
  Connection& connection() { return connection_; }

  /// Another connection, or a kTransient error if the address now leads to another server.
  /// Safe to call from any thread.
  [[nodiscard]] Result<Connection> Connect(const std::stop_token& stop) const;

  /// `server_id` 0 picks one that no replica is likely to have.
  [[nodiscard]] Result<ServerFeed> OpenFeed(std::variant<LogPosition, GtidSet> from, std::uint32_t server_id,
                                            const std::stop_token& stop) const;

  /// A global variable as it was on connecting; empty if the server has none of that name.
  [[nodiscard]] std::string_view Setting(const std::string& name) const;

  [[nodiscard]] std::string address() const { return options_.Address(); }
  [[nodiscard]] const std::string& identity() const { return identity_; }
  [[nodiscard]] const ServerVersion& version() const { return connection_.version(); }
  [[nodiscard]] CommitRules commit_rules() const;

  /// The statement that gives our account `privilege` on `object`.
  [[nodiscard]] std::string GrantStatement(std::string_view privilege, std::string_view object = "*.*") const;

 private:
  Server(ConnectOptions options, Connection connection)
      : options_(std::move(options)), connection_(std::move(connection)) {}

  ConnectOptions options_;
  Connection connection_;
  std::string identity_;
  std::string account_;
  std::map<std::string, std::string> settings_;
};

}  // namespace levada::mysql
