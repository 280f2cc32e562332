#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <unordered_map>

#include "base/result.h"
#include "connectors/mysql/binlog/transaction_reader.h"
#include "databases/mysql/client/connection.h"

/// A server writes a transaction to its binlog before a SELECT can see it, and semi-synchronous replication
/// can stretch that gap to minutes. A *floor* is a point of the binlog such that every transaction before it
/// is proven visible to any later read. Without one, a change could be in neither a copy nor the stream after
/// it.
namespace levada::mysql {

/// What the proofs need to know of a server.
struct CommitRules {
  std::uint32_t server_id = 0;
  bool mariadb = false;
  bool gtids = false;            ///< Every new transaction has a GTID.
  bool commits_in_order = true;  ///< binlog_order_commits.
};

/// MariaDB's own statement of a floor.
Result<LogPosition> ReadSnapshotPosition(Connection& connection);

/// Whether every commit that MySQL had under way at the call was seen to finish within `patience`. If so, any
/// point taken before the call is a floor. Needs no privilege.
Result<bool> AwaitCommits(Connection& connection, const CommitRules& rules,
                          std::chrono::milliseconds patience);

/// A floor, if one can be proven at once. `candidate` is a point that has been read, with the GTIDs before
/// it.
Result<std::optional<LogPoint>> ProveFloor(Connection& connection, const CommitRules& rules,
                                           LogPoint candidate, const GtidSet& gtids);

/// Finds floors in MySQL's binlog itself, for a server so busy that it is never without a commit under way.
/// A session's next transaction shows that its last has committed, and with it all that came earlier.
class FloorWitness {
 public:
  explicit FloorWitness(const CommitRules& rules) : rules_(rules) {}

  /// Call with every transaction, in order.
  void Observe(const Transaction& transaction);

  [[nodiscard]] LogPoint floor() const { return floor_; }

 private:
  CommitRules rules_;
  bool saw_xa_ = false;
  LogPoint floor_;
  std::unordered_map<std::uint32_t, LogPoint> last_commits_;  ///< By session.
};

}  // namespace levada::mysql
