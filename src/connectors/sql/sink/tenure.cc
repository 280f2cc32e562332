#include "connectors/sql/sink/tenure.h"

#include <array>
#include <chrono>
#include <thread>

#include "base/log.h"
#include "model/checkpoint.h"

namespace levada::sql {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kFormatVersion = "1";

/// Ending a session undoes its transaction, which may be large.
constexpr auto kLongestEviction = 10min;

/// Enough statements wait to keep the server busy while the next changes are gathered.
constexpr std::size_t kMemoryPerBytePosted = 64;
constexpr std::size_t kMemoryPerByteCached = 8;

/// How much SQL is deferred. A near server had better begin soon, while the next statements are made.
constexpr std::size_t kDeferredBytesIfNear = 32 << 10;
constexpr std::size_t kDeferredBytesIfFar = 1 << 20;

struct OwnTable {
  std::string_view name;
  fmt::string_view columns;  ///< {0} is the type of long text, and {1} that of bytes.
};

constexpr auto kOwnTables = std::to_array<OwnTable>({
    {"levada_checkpoints",
     "pipeline_hash CHAR(32) NOT NULL PRIMARY KEY, pipeline {0} NOT NULL, version INT NOT NULL, "
     "epoch BIGINT NOT NULL, checkpoint {0}, altering CHAR(32)"},
    {"levada_blobs",
     "pipeline_hash CHAR(32) NOT NULL, name VARCHAR(32) NOT NULL, part INT NOT NULL, bytes {1} NOT NULL, "
     "PRIMARY KEY (pipeline_hash, name, part)"},
    {"levada_tables",
     "target_hash CHAR(32) NOT NULL, shard_hash CHAR(32) NOT NULL, pipeline_hash CHAR(32) NOT NULL, "
     "target {0} NOT NULL, shard {0}, pipeline {0} NOT NULL, holding {0} NOT NULL, "
     "PRIMARY KEY (target_hash, shard_hash)"},
});

/// The statements of a lock that lasts as long as its session.
struct SessionLock {
  std::string take;    ///< Gives 1 if it did.
  std::string holder;  ///< Gives the number of the session that has it.
  std::string_view own_number;
  fmt::string_view evict;
};

std::string LockName(const SinkSettings& settings, const std::string& pipeline) {
  return Blob::Make(settings.home + '\0' + pipeline)->hash;
}

SessionLock LockFor(Engine engine, const std::string& hash) {
  if (engine == Engine::kMySql) {
    return {fmt::format("SELECT GET_LOCK('levada:{}', 0)", hash),
            fmt::format("SELECT IS_USED_LOCK('levada:{}')", hash), "SELECT CONNECTION_ID()", "KILL {}"};
  }
  const int high = std::stoi(hash.substr(0, 7), nullptr, 16);
  const int low = std::stoi(hash.substr(7, 7), nullptr, 16);
  return {fmt::format("SELECT pg_try_advisory_lock({}, {})::int", high, low),
          fmt::format(
              "SELECT pid FROM pg_locks JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory' "
              "AND granted AND datname = current_database() AND (classid, objid, objsubid) = ({}, {}, 2)",
              high, low),
          "SELECT pg_backend_pid()", "SELECT pg_terminate_backend({})"};
}

}  // namespace

std::string HashLiteral(std::string text) { return "'" + Blob::Make(std::move(text))->hash + "'"; }

std::string OwnTableOf(const SinkSettings& settings, std::string_view table) {
  return QuoteName(settings.engine, TableName{settings.home, std::string(table)});
}

std::string IsPipelineOf(const SinkSettings& settings) {
  return "pipeline_hash = " + HashLiteral(settings.pipeline);
}

Result<std::unique_ptr<Session>> ConnectToWrite(const Database& database) {
  std::unique_ptr<Session> session = LEVADA_TRY(database.Connect({}));
  if (database.engine() == Engine::kMySql) {
    // The source has checked its foreign keys, and the sink follows their cascades itself.
    const Answers answers = LEVADA_TRY(
        session->QueryAll({{{"SET foreign_key_checks = 0, sql_safe_updates = 0, sql_quote_show_create = 1"},
                            {"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"},
                            {"SELECT 1 FROM DUAL WHERE @@log_bin AND @@binlog_format = 'STATEMENT'"}}}));
    // At any other level, a transaction would not see the tables that are made beside it.
    if (!answers.back().empty()) {
      return Fail(ErrorKind::kConfig,
                  "the target's binlog_format is STATEMENT, which allows no write at READ COMMITTED")
          .Hint("set its binlog_format to MIXED or ROW");
    }
  } else if (database.engine() == Engine::kSqlite) {
    LEVADA_TRY(session->Execute("PRAGMA foreign_keys = OFF"));
  } else {
    // A source may let go of what has been committed.
    LEVADA_TRY(
        session->Execute("SELECT set_config('synchronous_commit', 'local', false) WHERE "
                         "current_setting('synchronous_commit') = 'off'"));
  }
  return session;
}

Result<void> MakeDatabase(Session& session, const std::string& name) {
  const Engine engine = session.engine();
  if (engine == Engine::kSqlite) return {};
  const bool is_mysql = engine == Engine::kMySql;
  const std::string query = is_mysql ? "SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = "
                                     : "SELECT 1 FROM pg_namespace WHERE nspname = ";
  if (LEVADA_TRY(QueryValue(session, query + LEVADA_TRY(QuoteText(engine, name))))) return {};
  LEVADA_TRY(session.Execute(fmt::format("CREATE SCHEMA IF NOT EXISTS {}{}", QuoteName(engine, name),
                                         is_mysql ? " CHARACTER SET utf8mb4" : "")));
  log::Info("created the {} {}", is_mysql ? "database" : "schema", name);
  return {};
}

Tenure::Tenure(std::unique_ptr<Session> session, Server server, const SinkSettings& settings)
    : session_(std::move(session)),
      server_(std::move(server)),
      settings_(settings),
      pipeline_hash_(HashLiteral(settings.pipeline)),
      courier_(settings.memory / kMemoryPerBytePosted) {}

Result<std::unique_ptr<Tenure>> Tenure::Take(const Database& database, const SinkSettings& settings,
                                             Title& title) {
  std::unique_ptr<Session> session = LEVADA_TRY(ConnectToWrite(database));
  Server server = LEVADA_TRY(Server::Of(*session));
  // DDL that waited for a paused member would keep this one from fencing it, and hold up the table's readers.
  if (settings.shared && server.is_mysql()) LEVADA_TRY(session->Execute("SET SESSION lock_wait_timeout = 5"));
  // With a small cache, scattered keys make SQLite write a page for each row. A negative size is in KiB.
  if (server.is_sqlite())
    LEVADA_TRY(session->Execute(
        fmt::format("PRAGMA cache_size = -{}", settings.memory / kMemoryPerByteCached >> 10)));
  std::unique_ptr<Tenure> tenure(new Tenure(std::move(session), std::move(server), settings));
  tenure->epoch_ = title.epoch;
  if (title.epoch) {
    LEVADA_TRY(tenure->CheckEpoch(LEVADA_TRY(tenure->session_->Query(tenure->EpochQuery()))));
  } else {
    LEVADA_TRY(tenure->MakeOwnTables().While("making levada's own tables"));
  }
  if (!settings.is_guest) LEVADA_TRY(tenure->LockSession(title));
  if (!title.epoch) LEVADA_TRY(tenure->Enrol());
  title.epoch = tenure->epoch_;
  LEVADA_TRY(tenure->Writer());  // Waits for any commit that an earlier connection had begun.
  return tenure;
}

std::string Tenure::Own(std::string_view table) const { return OwnTableOf(settings_, table); }
std::string Tenure::IsPipeline() const { return IsPipelineOf(settings_); }

Result<void> Tenure::MakeOwnTables() {
  const std::string_view text = server_.is_mysql() ? "LONGTEXT" : "TEXT";
  const std::string_view bytes = server_.is_postgres() ? "BYTEA" : "LONGBLOB";
  for (const OwnTable& table : kOwnTables) {
    const auto make = [&]() -> Result<void> {
      // An account may use tables that it may not make.
      if (LEVADA_TRY(session_->Describe({settings_.home, std::string(table.name)}))) return {};
      LEVADA_TRY(MakeDatabase(*session_, settings_.home));
      LEVADA_TRY(
          session_->Execute(fmt::format("CREATE TABLE IF NOT EXISTS {} ({}){}", Own(table.name),
                                        fmt::vformat(table.columns, fmt::make_format_args(text, bytes)),
                                        server_.is_mysql() ? " ENGINE = InnoDB CHARACTER SET utf8mb4" : "")));
      return {};
    };
    if (!make()) LEVADA_TRY(make());  // PostgreSQL fails one of two pipelines that make it at once.
  }
  return {};
}

/// The row's lock would not do alone. MySQL's DDL runs without it, and the server may take hours to notice
/// that the machine which holds it is gone.
Result<void> Tenure::LockSession(Title& title) {
  if (server_.is_sqlite()) return {};
  const SessionLock lock = LockFor(server_.engine, LockName(settings_, settings_.pipeline));
  const auto deadline = std::chrono::steady_clock::now() + kLongestEviction;
  std::optional<std::string> evicted;
  while (LEVADA_TRY(QueryValue(*session_, lock.take)) != "1") {
    const std::optional<std::string> holder = LEVADA_TRY(QueryValue(*session_, lock.holder));
    if (!holder) continue;
    if ((title.epoch && *holder != title.session) || std::chrono::steady_clock::now() > deadline)
      return Fail(ErrorKind::kTransient, "session {} of the target holds this pipeline", *holder);
    if (std::exchange(evicted, holder) != holder) {
      log::Info("ending session {} of the target, which held this pipeline", *holder);
      const auto ended = session_->Execute(fmt::vformat(lock.evict, fmt::make_format_args(*holder)));
      if (!ended && LEVADA_TRY(QueryValue(*session_, lock.holder)) == holder) {
        return Fail(ErrorKind::kFailed, "another process runs this pipeline, as session {} of the target: {}",
                    *holder, ended.error().message());
      }
    }
    std::this_thread::sleep_for(10ms);
  }
  title.session = LEVADA_TRY(QueryValue(*session_, lock.own_number)).value_or("");
  return {};
}

Result<void> Tenure::Enrol() {
  const std::string table = Own("levada_checkpoints");
  const auto version =
      LEVADA_TRY(QueryValue(*session_, fmt::format("SELECT version FROM {} WHERE {}", table, IsPipeline())));
  if (!version) {
    auto inserted = session_->Execute(fmt::format(
        "INSERT INTO {} (pipeline_hash, pipeline, version, epoch) VALUES ({}, {}, {}, 0)", table,
        pipeline_hash_, LEVADA_TRY(QuoteText(server_.engine, settings_.pipeline)), kFormatVersion));
    if (!inserted && !MetDuplicate(*session_)) return std::move(inserted).error();
  } else if (*version != kFormatVersion) {
    return Fail(ErrorKind::kConfig, "a newer levada keeps this pipeline's state, in version {}", *version);
  }
  if (settings_.is_guest) return {};
  LEVADA_TRY(Execute(fmt::format("UPDATE {} SET epoch = epoch + 1 WHERE {}", table, IsPipeline())));
  epoch_ = LEVADA_TRY(QueryValue(*session_, EpochQuery()));
  return Commit();
}

std::string Tenure::EpochQuery() const {
  return fmt::format("SELECT epoch FROM {} WHERE {}", Own("levada_checkpoints"), IsPipeline());
}

Result<void> Tenure::CheckEpoch(std::span<const TextRow> answer) const {
  if (answer.empty())
    return Fail(ErrorKind::kFailed, "this pipeline's row has been removed from levada_checkpoints");
  if (epoch_ && answer[0].at(0) != epoch_)
    return Fail(settings_.rivalry(), "another process has taken over this {}",
                settings_.shared ? "seat" : "pipeline");
  return {};
}

Result<void> Tenure::Settle() {
  LEVADA_TRY(courier_.Settle());
  return deferred_outcome_;
}

Session& Tenure::reader() {
  if (Settle()) std::ignore = SendDeferred();
  return *session_;
}

Result<void> Tenure::Begin() {
  LEVADA_TRY(Settle());
  if (is_open_) return {};
  std::vector<Request> requests{{server_.is_sqlite() ? "BEGIN IMMEDIATE" : "BEGIN"},
                                {EpochQuery() + (server_.is_sqlite() ? "" : " FOR UPDATE")}};
  if (server_.is_postgres()) requests.emplace_back("SET CONSTRAINTS ALL DEFERRED");
  LEVADA_TRY(CheckEpoch(LEVADA_TRY(session_->QueryAll(requests))[1]));
  is_open_ = true;
  return {};
}

Result<Session*> Tenure::Writer() {
  LEVADA_TRY(Begin());
  LEVADA_TRY(SendDeferred());
  return session_.get();
}

Result<void> Tenure::Defer(Request request) {
  LEVADA_TRY(Begin());
  const std::size_t most = server_.is_far ? kDeferredBytesIfFar : kDeferredBytesIfNear;
  // A long statement goes alone, since it may be near the most that the server takes.
  if (request.sql.size() >= most) LEVADA_TRY(SendDeferred());
  deferred_bytes_ += request.sql.size();
  deferred_.push_back(std::move(request));
  return deferred_bytes_ >= most ? SendDeferred() : Result<void>();
}

Result<void> Tenure::SendDeferred() {
  if (deferred_.empty()) return {};
  deferred_bytes_ = 0;
  if (Result<Answers> sent = session_->QueryAll(std::exchange(deferred_, {})); !sent)
    deferred_outcome_ = std::move(sent).error();
  return deferred_outcome_;
}

Result<void> Tenure::LockShapes() {
  if (!settings_.shared || server_.is_sqlite()) return {};
  Session& session = *LEVADA_TRY(Writer());
  const std::string hash = LockName(settings_, settings_.owner());
  if (server_.is_postgres()) {
    LEVADA_TRY(session.Query(
        fmt::format("SELECT pg_advisory_xact_lock({})", std::stoll(hash.substr(0, 15), nullptr, 16))));
    return {};
  }
  // MySQL finds a deadlock between this lock and those of tables, but none with those of rows.
  if (LEVADA_TRY(QueryValue(session, fmt::format("SELECT GET_LOCK('levada-shapes:{}', 3)", hash))) == "1")
    return {};
  return Fail(ErrorKind::kTransient, "another member of the group is shaping the tables");
}

Result<void> Tenure::UnlockShapes() {
  if (!settings_.shared || !server_.is_mysql()) return {};
  LEVADA_TRY(reader().Query(
      fmt::format("SELECT RELEASE_LOCK('levada-shapes:{}')", LockName(settings_, settings_.owner()))));
  return {};
}

Result<void> Tenure::Commit() {
  LEVADA_TRY(Settle());
  if (std::exchange(is_open_, false)) deferred_.emplace_back("COMMIT");
  return SendDeferred();
}

}  // namespace levada::sql
