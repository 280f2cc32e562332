#include "connectors/mysql/server_checks.h"

#include <algorithm>
#include <set>

#include "base/log.h"
#include "base/strings.h"
#include "connectors/mysql/binlog/server_log.h"
#include "connectors/mysql/capture/cascades.h"
#include "databases/mysql/client/sql_text.h"
#include "databases/mysql/schema/catalog_loader.h"

namespace levada::mysql {
namespace {

constexpr int kOldestMySql = 50706;
constexpr int kOldestMariaDb = 100200;

std::string HowToSet(const Server& server, std::string_view name, std::string_view value) {
  if (server.version().IsMySqlAtLeast(80000)) return fmt::format("SET PERSIST {} = {}", name, value);
  return fmt::format("SET GLOBAL {0} = {1}, and put {0} = {1} in the server's my.cnf", name, value);
}

Result<void> CheckServerFilter(const LogStatus& status, const TableFilter& filter, bool log_only) {
  for (const std::string_view database : SplitList(status.ignored_databases, ',')) {
    if (!filter.Touches(std::string(database))) continue;
    if (log_only && !std::ranges::contains(filter.NamedDatabases(), database)) {
      log::Info("the server does not log the database {}, because of binlog-ignore-db", database);
      continue;
    }
    return Fail(ErrorKind::kConfig, "the server does not log the database {}, because of binlog-ignore-db",
                database)
        .Hint("remove that from its my.cnf and restart it, or add {}.* to exclude", database);
  }
  const std::vector<std::string_view> logged = SplitList(status.only_databases, ',');
  if (logged.empty()) return {};
  for (const std::string& database : filter.NamedDatabases()) {
    if (std::ranges::contains(logged, database)) continue;
    return Fail(ErrorKind::kConfig, "the server does not log the database {}, because of binlog-do-db",
                database)
        .Hint("add binlog-do-db = {} to its my.cnf and restart it", database);
  }
  if (!filter.HasDatabaseWildcard()) return {};
  if (log_only) {
    log::Info("the server logs only {}, because of binlog-do-db", status.only_databases);
    return {};
  }
  return Fail(ErrorKind::kConfig, "the server logs only {}, because of binlog-do-db", status.only_databases)
      .Hint("name those databases in tables, or remove that from its my.cnf and restart it");
}

/// A catalog is sure that a table is absent only where the account could have seen it. No database has the
/// empty name, so that asks about the whole server.
bool SeesAll(const Catalog& present, const std::string& database) {
  return present.Lookup(present.Fold({database, ""})).presence == Catalog::Presence::kAbsent;
}

Result<void> CheckParent(const Server& server, const Catalog& present, const LogStatus& status,
                         const TableName& parent) {
  const std::vector<std::string_view> logged = SplitList(status.only_databases, ',');
  if (std::ranges::contains(SplitList(status.ignored_databases, ','), parent.database) ||
      (!logged.empty() && !std::ranges::contains(logged, parent.database))) {
    return Fail(ErrorKind::kConfig, "the server does not log the changes of {}", parent)
        .Hint("change binlog-do-db or binlog-ignore-db in its my.cnf, and restart it");
  }
  if (present.Lookup(parent).presence != Catalog::Presence::kUnknown || IsSystemDatabase(parent.database))
    return {};
  return Fail(ErrorKind::kConfig, "the account cannot see {}", parent)
      .Hint("{}", server.GrantStatement("SELECT", QuoteName(parent.database, parent.table)));
}

Result<bool> IsReplica(Server& server) {
  Connection& connection = server.connection();
  // MariaDB asks for a further privilege to show a replica's status, but none to count those that run.
  if (server.version().mariadb) return LEVADA_TRY(ReadCounter(connection, "Slaves_running")) > 0;
  return !LEVADA_TRY(connection.Query(server.version().number >= 80022 ? "SHOW REPLICA STATUS"
                                                                       : "SHOW SLAVE STATUS"))
              .empty();
}

}  // namespace

Result<void> CheckSettings(const Server& server) {
  if (server.version().number < (server.version().mariadb ? kOldestMariaDb : kOldestMySql)) {
    return Fail(ErrorKind::kConfig, "the server is too old")
        .Hint("levada needs MySQL 5.7 or MariaDB 10.2, or later");
  }
  if (server.Setting("log_bin") != "ON") {
    return Fail(ErrorKind::kConfig, "the server has no binlog: log_bin is OFF")
        .Hint(
            "put log_bin = binlog and server_id = 1 in its my.cnf, remove any skip-log-bin, and restart it");
  }
  if (server.Setting("binlog_format") != "ROW") {
    return Fail(ErrorKind::kConfig, "binlog_format is {}, so the binlog does not hold rows",
                server.Setting("binlog_format"))
        .Hint("{}; then have its clients reconnect", HowToSet(server, "binlog_format", "'ROW'"));
  }
  if (!server.Setting("binlog_storage_engine").empty()) {
    return Fail(ErrorKind::kConfig,
                "the server keeps its binlog inside a storage engine, in a form that levada cannot read")
        .Hint("remove binlog_storage_engine from its my.cnf");
  }
  if (server.Setting("binlog_row_value_options") == "PARTIAL_JSON" &&
      server.Setting("binlog_row_image") != "FULL") {
    return Fail(ErrorKind::kConfig,
                "with binlog_row_value_options = PARTIAL_JSON and binlog_row_image = {}, the binlog holds "
                "edits to JSON "
                "documents without the documents",
                server.Setting("binlog_row_image"))
        .Hint("{}", HowToSet(server, "binlog_row_image", "'FULL'"));
  }
  return {};
}

Result<void> CheckServer(Server& server, const TableFilter& filter, bool log_only) {
  LEVADA_TRY(CheckSettings(server));
  Result<LogStatus> status = ReadLogStatus(server.connection());
  if (!status && status.error().kind() == ErrorKind::kConfig) {
    return std::move(status).error().Hint("{}",
                                          server.GrantStatement("REPLICATION CLIENT, REPLICATION SLAVE"));
  }
  LEVADA_TRY(CheckServerFilter(LEVADA_TRY(std::move(status)), filter, log_only));

  const std::string updates =
      server.Setting("log_replica_updates").empty() ? "log_slave_updates" : "log_replica_updates";
  if (server.Setting(updates) == "ON" || !LEVADA_TRY(IsReplica(server))) return {};
  return Fail(ErrorKind::kConfig, "the server is a replica that does not log what it replicates: {} is OFF",
              updates)
      .Hint("put {} = ON in its my.cnf and restart it", updates);
}

Result<std::vector<std::string>> CheckDatabases(Server& server, const TableFilter& filter,
                                                const Catalog& present, bool must_exist) {
  std::vector<std::string> warnings;
  for (const std::string& database : filter.NamedDatabases()) {
    Result<void> used = server.connection().Execute("USE " + QuoteName(database));
    const std::string grant = server.GrantStatement("SELECT", QuoteName(database) + ".*");
    if (used && filter.HasTableWildcard(database) && !SeesAll(present, database)) {
      return Fail(ErrorKind::kConfig,
                  "the account cannot read every table of {}, so some may be hidden from it", database)
          .Hint("{}, or name each of the tables", grant);
    }
    if (used) continue;
    if (used.error().kind() == ErrorKind::kConfig) return std::move(used).error().Hint("{}", grant);
    if (used.error().kind() != ErrorKind::kFailed) return std::move(used).error();
    if (must_exist)
      return std::move(used).error().As(ErrorKind::kConfig).Hint("check its spelling and its case");
    warnings.push_back(fmt::format("the database {} does not exist now", database));
  }
  if (filter.HasDatabaseWildcard() && !SeesAll(present, "")) {
    warnings.push_back(
        fmt::format("tables that the account cannot see now will not be copied, until `levada reset --table` "
                    "names them; to be sure of all, {}",
                    server.GrantStatement("SELECT")));
  }
  for (const std::string& pattern : filter.UnusedPatterns(present.TableNames())) {
    warnings.push_back(fmt::format("no table that the account can see matches {} now", pattern));
  }
  return warnings;
}

Result<void> CheckAncestors(Server& server, const TableFilter& filter, const Catalog& present) {
  if (server.version().IsMySqlAtLeast(kFirstThatLogsCascades)) return {};
  std::vector<TableName> children = present.TableNames();
  std::erase_if(children,
                [&](const TableName& name) { return !filter.Matches(name) || !filter.IsSent(name); });
  std::set<TableName> met(std::from_range, children);
  std::optional<LogStatus> status;
  while (!children.empty()) {
    const TableDefPtr child = present.Find(children.back());
    children.pop_back();
    for (const ForeignKey& key : child ? std::span(child->foreign_keys) : std::span<const ForeignKey>()) {
      const bool acts =
          key.on_delete != ReferentialAction::kNone || key.on_update != ReferentialAction::kNone;
      if (!acts || !met.insert(key.parent).second) continue;
      if (!status) status = LEVADA_TRY(ReadLogStatus(server.connection()));
      LEVADA_TRY(CheckParent(server, present, *status, key.parent)
                     .While("following the cascades to {}", child->name));
      children.push_back(key.parent);
    }
  }
  return {};
}

Result<void> CheckReadable(Server& server, const Catalog& present, std::span<const TableName> tables) {
  std::set<std::string_view> tried;
  for (const TableName& name : tables) {
    // One table speaks for a database that is granted as a whole.
    if (!tried.insert(name.database).second && SeesAll(present, name.database)) continue;
    const std::string quoted = QuoteName(name.database, name.table);
    Result<void> read = server.connection().Execute(fmt::format("SELECT * FROM {} LIMIT 0", quoted));
    if (read || read.error().kind() == ErrorKind::kFailed) continue;  // It may have just been dropped.
    if (read.error().kind() != ErrorKind::kConfig) return read;
    return std::move(read).error().Hint("{}, or add it to exclude", server.GrantStatement("SELECT", quoted));
  }
  return {};
}

}  // namespace levada::mysql
