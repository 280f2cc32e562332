#include "connectors/mysql/copy/floor.h"

#include <algorithm>
#include <thread>

#include "base/strings.h"
#include "connectors/mysql/binlog/server_log.h"

namespace levada::mysql {
namespace {

using std::chrono::milliseconds;

Result<bool> Eventually(milliseconds patience, const std::function<Result<bool>()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!LEVADA_TRY(holds())) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(250));
  }
  return true;
}

/// MySQL adds a GTID to gtid_executed only after the storage engine has committed.
Result<bool> AwaitGtids(Connection& connection, const GtidSet& gtids, milliseconds patience) {
  return Eventually(patience, [&]() -> Result<bool> {
    return gtids.Minus(LEVADA_TRY(ReadExecutedGtids(connection))).empty();
  });
}

/// The GTIDs that sessions have been given and have not yet committed.
Result<GtidSet> ReadOwnedGtids(Connection& connection) {
  const std::string listed = LEVADA_TRY(connection.QueryRow("SELECT @@global.gtid_owned")).front();
  std::string text;  // Less the "#session" after each number.
  bool in_session = false;
  for (const char c : listed) {
    in_session = c == '#' || (in_session && c >= '0' && c <= '9');
    if (!in_session) text += c;
  }
  return GtidSet::Parse(text);
}

}  // namespace

Result<LogPosition> ReadSnapshotPosition(Connection& connection) {
  // The file and the offset pass through variables that sessions share, so a pair can be torn by a rotation.
  std::optional<LogPosition> previous;
  while (true) {
    const auto rows = LEVADA_TRY(connection.Query("SHOW STATUS LIKE 'Binlog\\_snapshot\\_%'"));
    if (rows.size() != 2)
      return Fail(ErrorKind::kFailed, "the server does not give Binlog_snapshot_position");
    const std::string_view path = rows[0].at(1);
    const LogPosition read{std::string(path.substr(path.rfind('/') + 1)),
                           ParseNumber<std::uint64_t>(rows[1].at(1)).value_or(0)};
    if (previous && previous->file == read.file && previous->offset <= read.offset) return *previous;
    previous = read;
  }
}

Result<bool> AwaitCommits(Connection& connection, const CommitRules& rules, milliseconds patience) {
  const GtidSet owned = LEVADA_TRY(ReadOwnedGtids(connection));
  if (!owned.empty() && !LEVADA_TRY(AwaitGtids(connection, owned, patience))) return false;
  if (rules.gtids) return true;
  // A transaction without a GTID is counted from before it is logged until after the engine has committed it.
  return Eventually(patience, [&]() -> Result<bool> {
    return LEVADA_TRY(ReadCounter(connection, "Ongoing_anonymous_transaction_count")) == 0;
  });
}

Result<std::optional<LogPoint>> ProveFloor(Connection& connection, const CommitRules& rules,
                                           LogPoint candidate, const GtidSet& gtids) {
  constexpr milliseconds kPatience{2};
  if (rules.mariadb) return LEVADA_TRY(ReadSnapshotPosition(connection)).point();
  const bool proven = LEVADA_TRY(rules.gtids ? AwaitGtids(connection, gtids, kPatience)
                                             : AwaitCommits(connection, rules, kPatience));
  return proven ? std::optional(candidate) : std::nullopt;
}

void FloorWitness::Observe(const Transaction& transaction) {
  // XA COMMIT reaches the engine outside the ordered commit, and even a rotation does not wait for it.
  saw_xa_ = saw_xa_ || transaction.kind == Transaction::Kind::kXaCommit;
  if (rules_.mariadb || saw_xa_) return;
  floor_ = std::max(floor_, {transaction.begin.file, kFirstEventOffset});

  // A replica's workers log the sessions of another server, and may overlap them.
  if (!rules_.commits_in_order || transaction.server_id != rules_.server_id) return;
  constexpr std::size_t kMostSessions = 1 << 16;
  if (last_commits_.size() > kMostSessions) last_commits_.clear();
  LogPoint& last = last_commits_[transaction.thread_id];
  floor_ = std::max(floor_, last);
  if (transaction.xid != 0) last = transaction.end;
}

}  // namespace levada::mysql
