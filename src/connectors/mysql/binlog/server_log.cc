#include "connectors/mysql/binlog/server_log.h"

#include <fmt/format.h>

#include "base/strings.h"

namespace levada::mysql {
namespace {

/// MySQL counts it in the size of an encrypted file, but in no offset.
constexpr std::uint64_t kEncryptionHeader = 512;

LogPosition PositionOf(const Connection::Row& row) {
  return {row.at(0), ParseNumber<std::uint64_t>(row.at(1)).value_or(0)};
}

}  // namespace

Result<LogStatus> ReadLogStatus(Connection& connection) {
  const bool renamed = connection.version().IsMySqlAtLeast(80200);
  const Connection::Row row =
      LEVADA_TRY(connection.QueryRow(renamed ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS"));
  return LogStatus{PositionOf(row), row.at(2), row.at(3)};
}

Result<std::vector<LogPosition>> ListLogFiles(Connection& connection) {
  std::vector<LogPosition> files;
  for (const Connection::Row& row : LEVADA_TRY(connection.Query("SHOW BINARY LOGS"))) {
    files.push_back(PositionOf(row));
    if (row.size() > 2 && row[2] == "Yes") files.back().offset -= kEncryptionHeader;
  }
  if (files.empty()) return Fail(ErrorKind::kFailed, "the server lists no binlog file");
  return files;
}

std::uint64_t BytesAfter(LogPoint point, std::span<const LogPosition> ends) {
  std::uint64_t bytes = 0;
  for (const LogPosition& file : ends) {
    if (const LogPoint end = file.point(); end > point)
      bytes += end.offset - (end.file == point.file ? point.offset : 0);
  }
  return bytes;
}

Result<std::chrono::sys_seconds> ReadClock(Connection& connection) {
  const std::string now = LEVADA_TRY(connection.QueryRow("SELECT UNIX_TIMESTAMP()")).front();
  return std::chrono::sys_seconds(std::chrono::seconds(ParseNumber<std::int64_t>(now).value_or(0)));
}

Result<GtidSet> ReadExecutedGtids(Connection& connection) {
  const char* sql =
      connection.version().mariadb ? "SELECT @@global.gtid_binlog_pos" : "SELECT @@global.gtid_executed";
  return GtidSet::Parse(LEVADA_TRY(connection.QueryRow(sql)).front());
}

Result<std::uint64_t> ReadCounter(Connection& connection, std::string_view name) {
  const Connection::Row row =
      LEVADA_TRY(connection.QueryRow(fmt::format("SHOW GLOBAL STATUS LIKE '{}'", name)));
  if (const auto count = ParseNumber<std::uint64_t>(row.at(1))) return *count;
  return Fail(ErrorKind::kFailed, "the server gives {} as '{}'", name, row.at(1));
}

}  // namespace levada::mysql
