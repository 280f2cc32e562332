#include "connectors/sql/poll/lookout.h"

#include <algorithm>
#include <utility>

#include "base/calendar_text.h"
#include "base/log.h"
#include "base/pause.h"
#include "base/strings.h"
#include "connectors/sql/source/replication.h"

namespace levada::sql {
namespace {

using namespace std::chrono_literals;

/// The time and the zone's offset in seconds.
std::string_view TimeQuery(Engine engine) {
  switch (engine) {
    case Engine::kMySql:
      return "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)), TIMESTAMPDIFF(SECOND,"
             " UTC_TIMESTAMP(), CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', @@GLOBAL.time_zone))";
    case Engine::kPostgres:
      return "SELECT (extract(epoch FROM now()) * 1000000)::bigint, extract(timezone FROM now())::bigint";
    case Engine::kSqlite:
      return "SELECT CAST(round(unixepoch('subsec') * 1000) AS INTEGER) * 1000, 0";
  }
  std::unreachable();
}

// Each of these gives the second or microsecond at which something began, and its connection.

/// MariaDB rounds a statement's age down, where MySQL rounds its start down.
constexpr std::string_view kMySqlStatements =
    "SELECT UNIX_TIMESTAMP() - GREATEST(time, 0) - {:d}, id"
    " FROM information_schema.processlist WHERE command IN ('Query', 'Execute') AND id <> CONNECTION_ID()";

/// The server answers from a cache, which it renews only after 100 ms without a reader. The cache is new if
/// it shows this very statement.
constexpr std::string_view kMySqlTransactions =
    "SELECT UNIX_TIMESTAMP(trx_started), trx_mysql_thread_id,"
    " trx_mysql_thread_id = CONNECTION_ID(), INSTR(trx_query, 'look {}') > 0 FROM "
    "information_schema.innodb_trx";
constexpr auto kMySqlCacheRest = 110ms;

constexpr std::string_view kPostgresTransactions =
    "SELECT (extract(epoch FROM xact_start) * 1000000)::bigint, pid"
    " FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    " AND xact_start IS NOT NULL AND backend_type NOT IN ('autovacuum worker', 'walsender')";

Micros NumberIn(const std::optional<std::string>& text) {
  return ParseNumber<Micros>(text.value_or("")).value_or(0);
}

void HoldBack(Horizon& horizon, Micros start, std::string_view connection) {
  if (!horizon.through || start > *horizon.through) return;
  horizon.through = start - 1;
  horizon.holder = fmt::format("the transaction of connection {}", connection);
}

Error Blind(std::string_view cause, std::string_view cure) {
  return Fail(ErrorKind::kConfig,
              "polling cannot tell which transactions are open, and would miss late commits: {}", cause)
      .Hint("{}, or set overlap to the longest time that a transaction takes", cure);
}

}  // namespace

Result<Lookout> Lookout::Open(const Database& database, bool may_be_blind, std::string_view saved,
                              const std::stop_token& stop) {
  std::unique_ptr<Session> session = LEVADA_TRY(database.Connect(stop));
  Lookout lookout(std::move(session), stop);
  if (database.engine() == Engine::kSqlite) return lookout;
  for (const std::string_view item : SplitList(saved, ' ')) {
    const std::size_t equals = item.find('=');
    lookout.starts_.emplace(item.substr(0, equals), ParseNumber<Micros>(item.substr(equals + 1)).value_or(0));
  }
  // MySQL shows the start of a transaction in its host's zone.
  LEVADA_TRY(lookout.session_->Execute(database.engine() == Engine::kMySql ? "SET time_zone = 'SYSTEM'"
                                                                           : "RESET TimeZone"));
  Result<void> sight = lookout.CheckSight();
  if (!sight && (!may_be_blind || sight.error().kind() != ErrorKind::kConfig))
    return std::move(sight).error();
  if (!sight) log::Info("{}; it relies on overlap", sight.error().message());
  lookout.sees_all_ = sight.has_value();
  return lookout;
}

std::string Lookout::Encode(Micros time) const {
  std::string text;
  for (const auto& [writer, start] : starts_) {
    if (start <= time) text += fmt::format("{}{}={}", text.empty() ? "" : " ", writer, start);
  }
  return text;
}

/// A server that may be written to can be a replica too. Then its own writers are watched all the same.
Result<void> Lookout::CheckSight() {
  const auto is_replica = [] { return Blind("this server is a replica", "poll the primary"); };
  if (session_->engine() == Engine::kMySql) {
    const TextRow server =
        LEVADA_TRY(session_->Query("SELECT CONCAT(@@read_only) IN ('0', 'OFF'), CURRENT_USER()")).at(0);
    if (server[0] != "1") return is_replica();
    // It asks for the same privilege as the transactions do, and leaves their cache alone.
    Result<std::uint64_t> read = session_->Execute("SELECT 1 FROM information_schema.innodb_cmp LIMIT 1");
    if (!read && read.error().kind() != ErrorKind::kConfig) return std::move(read).error();
    if (!read) {
      return Blind("the account lacks a privilege",
                   fmt::format("grant PROCESS on *.* to {}", server[1].value_or("")));
    }
  } else {
    const TextRow server =
        LEVADA_TRY(session_->Query("SELECT pg_is_in_recovery(), current_setting('track_activities'),"
                                   " pg_has_role('pg_read_all_stats', 'USAGE'), quote_ident(current_user)"))
            .at(0);
    if (server[0] == "t") return is_replica();
    if (server[1] != "on") return Blind("track_activities is off", "switch it on");
    if (server[2] != "t") {
      return Blind("the account lacks a privilege",
                   fmt::format("GRANT pg_read_all_stats TO {}", server[3].value_or("")));
    }
  }
  sees_writers_ = true;
  if (LEVADA_TRY(AppliesChanges(*session_))) return is_replica();
  return {};
}

Result<ServerTime> Lookout::Time() {
  const TextRow row = LEVADA_TRY(session_->Query(TimeQuery(session_->engine()))).at(0);
  return ServerTime{NumberIn(row[0]), NumberIn(row[1]) * kMicrosPerSecond};
}

Result<Micros> Lookout::Stamp() {
  if (sees_writers_ && session_->engine() == Engine::kMySql) LEVADA_TRY(NoteMySqlStatements());
  return LEVADA_TRY(Time()).now;
}

Result<Horizon> Lookout::Look() {
  constexpr Micros kLongHold = 60 * kMicrosPerSecond;
  const Micros now = LEVADA_TRY(Time()).now;
  Horizon horizon{.now = now, .through = now, .is_exact = sees_all_};
  if (!sees_writers_) return horizon;
  LEVADA_TRY(session_->engine() == Engine::kMySql ? LookAtMySql(horizon) : LookAtPostgres(horizon));

  if (horizon.through && now - *horizon.through < kLongHold) {
    next_warning_ = Clock::now() + std::chrono::microseconds(kLongHold);
  } else if (Clock::now() >= next_warning_) {
    next_warning_ = Clock::now() + 10min;
    log::Warn("polling reads the newest rows again and again, since it waits for {}{}", horizon.holder,
              horizon.through
                  ? fmt::format(", which began {} s ago", (now - *horizon.through) / kMicrosPerSecond)
                  : "");
  }
  return horizon;
}

/// Gives those that are running now.
Result<Lookout::Starts> Lookout::NoteMySqlStatements() {
  Starts running;
  for (const TextRow& row :
       LEVADA_TRY(session_->Query(fmt::format(kMySqlStatements, session_->is_mariadb()))))
    running.emplace(row[1].value_or(""), NumberIn(row[0]) * kMicrosPerSecond);
  starts_.insert_range(running);  // An earlier one's start stays.
  return running;
}

Result<void> Lookout::LookAtMySql(Horizon& horizon) {
  Starts starts = LEVADA_TRY(NoteMySqlStatements());
  const std::optional<std::vector<TextRow>> transactions = LEVADA_TRY(ReadMySqlTransactions());
  if (!transactions) {
    horizon.through.reset();
    horizon.holder = "other readers of INNODB_TRX to leave it alone for 100 ms";
    return {};
  }
  if (!starts.empty() || !transactions->empty()) horizon.is_exact = false;
  for (const auto& [connection, start] : starts) HoldBack(horizon, start, connection);
  for (const TextRow& row : *transactions) {
    const std::string connection = row[1].value_or("");
    const std::string transaction = fmt::format("{}@{}", connection, NumberIn(row[0]));
    const Micros shown = NumberIn(row[0]) * kMicrosPerSecond;
    Micros start = shown;
    for (const std::string& writer : {connection, transaction}) {
      if (const auto known = starts_.find(writer); known != starts_.end())
        start = std::min(start, known->second);
    }
    HoldBack(horizon, start, connection);
    starts.erase(connection);
    if (start < shown) starts[transaction] = start;
  }
  starts_ = std::move(starts);
  return {};
}

/// Those of other connections. Nothing if only an old cache of them could be read.
Result<std::optional<std::vector<TextRow>>> Lookout::ReadMySqlTransactions() {
  constexpr int kAttempts = 4;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    LEVADA_TRY(Pause(std::chrono::ceil<std::chrono::milliseconds>(next_look_ - Clock::now()), stop_));
    const auto stamp = Clock::now().time_since_epoch().count();
    LEVADA_TRY(session_->Execute("START TRANSACTION WITH CONSISTENT SNAPSHOT"));
    std::vector<TextRow> rows = LEVADA_TRY(session_->Query(fmt::format(kMySqlTransactions, stamp)));
    LEVADA_TRY(session_->Execute("COMMIT"));
    // The odd milliseconds keep two readers from spoiling each other's every look.
    next_look_ = Clock::now() + kMySqlCacheRest + (attempt * std::chrono::milliseconds(stamp % 61));
    if (std::ranges::none_of(rows, [](const TextRow& row) { return row[2] == "1" && row[3] == "1"; }))
      continue;
    std::erase_if(rows, [](const TextRow& row) { return row[2] == "1"; });
    return rows;
  }
  return std::nullopt;
}

Result<void> Lookout::LookAtPostgres(Horizon& horizon) {
  for (const TextRow& row : LEVADA_TRY(session_->Query(kPostgresTransactions)))
    HoldBack(horizon, NumberIn(row[0]), row[1].value_or(""));
  // Asked second, so that one that is being prepared is seen in either state. It no longer says when it
  // began.
  for (const TextRow& row :
       LEVADA_TRY(session_->Query("SELECT gid FROM pg_prepared_xacts WHERE database = current_database()"))) {
    horizon.through.reset();
    horizon.holder = fmt::format("the prepared transaction '{}'", row[0].value_or(""));
  }
  return {};
}

}  // namespace levada::sql
