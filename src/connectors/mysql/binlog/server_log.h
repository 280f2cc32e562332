#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/binlog/gtid.h"
#include "connectors/mysql/binlog/log_position.h"
#include "databases/mysql/client/connection.h"

/// What a server says of its binlog.
namespace levada::mysql {

struct LogStatus {
  /// Always between transactions. Those before it may not be visible to a SELECT yet.
  LogPosition end;
  std::string only_databases;     ///< binlog-do-db, with commas between.
  std::string ignored_databases;  ///< binlog-ignore-db.
};

Result<LogStatus> ReadLogStatus(Connection& connection);

/// Where each file ends, oldest first.
Result<std::vector<LogPosition>> ListLogFiles(Connection& connection);

/// How much of the files that have those `ends` lies after `point`.
std::uint64_t BytesAfter(LogPoint point, std::span<const LogPosition> ends);

/// In whole seconds, as events are stamped.
Result<std::chrono::sys_seconds> ReadClock(Connection& connection);

Result<GtidSet> ReadExecutedGtids(Connection& connection);

/// A counter of SHOW GLOBAL STATUS.
Result<std::uint64_t> ReadCounter(Connection& connection, std::string_view name);

}  // namespace levada::mysql
