#include "connectors/mysql/binlog/server_feed.h"

#include <fmt/format.h>

#include <limits>

#include "base/byte_buffer.h"
#include "base/poll.h"
#include "databases/mysql/client/client_errors.h"
#include "databases/mysql/client/sql_text.h"

namespace levada::mysql {
namespace {

constexpr std::uint8_t kDumpCommand = 0x12;
constexpr std::uint8_t kDumpByGtidCommand = 0x1e;

/// Asks MySQL for heartbeats with 64-bit offsets, and MariaDB for annotations, without which offsets do not
/// add up.
constexpr std::uint16_t kDumpFlags = 2;

/// A server learns that a reader is gone only by writing to it, and until then can neither purge the file
/// that it was sending nor shut down.
constexpr std::chrono::nanoseconds kHeartbeat = std::chrono::milliseconds(500);

Result<void> RequestByPosition(Connection& connection, const LogPosition& from, std::uint32_t server_id) {
  const bool fits = from.offset <= std::numeric_limits<std::uint32_t>::max();
  ByteBuffer request;
  request.AppendValue(static_cast<std::uint32_t>(fits ? from.offset : kFirstEventOffset));
  request.AppendValue(kDumpFlags);
  request.AppendValue(server_id);
  request.Append(from.file);
  return connection.SendCommand(kDumpCommand, request.view());
}

Result<void> RequestByGtids(Connection& connection, const GtidSet& seen, std::uint32_t server_id) {
  if (connection.version().mariadb) {
    LEVADA_TRY(connection.Execute("SET @slave_connect_state = " + QuoteText(seen.ToString())));
    return RequestByPosition(connection, {}, server_id);
  }
  const std::string set = seen.Encode();
  ByteBuffer request;
  request.AppendValue(kDumpFlags);
  request.AppendValue(server_id);
  request.AppendValue(std::uint32_t{0});  // No file name.
  request.AppendValue(kFirstEventOffset);
  request.AppendValue(static_cast<std::uint32_t>(set.size()));
  request.Append(set);
  return connection.SendCommand(kDumpByGtidCommand, request.view());
}

}  // namespace

Result<ServerFeed> ServerFeed::Open(Connection connection, const DumpRequest& request) {
  // Naming any checksum says that we understand them. NONE applies only until the first file's head is sent.
  LEVADA_TRY(connection.Execute(fmt::format(
      "SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', "
      "@master_heartbeat_period = {0}, @source_heartbeat_period = {0}, @mariadb_slave_capability = 4",
      kHeartbeat.count())));
  if (const auto* position = std::get_if<LogPosition>(&request.from)) {
    LEVADA_TRY(RequestByPosition(connection, *position, request.server_id));
  } else {
    LEVADA_TRY(RequestByGtids(connection, std::get<GtidSet>(request.from), request.server_id));
  }
  connection.SetReadTimeout(request.timeout);
  return ServerFeed(std::move(connection), request);
}

Result<bool> ServerFeed::Wait(std::chrono::microseconds timeout, int wake) {
  if (connection_.HasBufferedInput()) return true;
  const auto start = std::chrono::steady_clock::now();
  if (WaitToRead(connection_.socket(), wake, timeout)) return true;
  silence_ += std::chrono::steady_clock::now() - start;
  if (silence_ > timeout_)
    return Fail(ErrorKind::kTransient, "the server has been silent for {} s", timeout_.count());
  return false;
}

Result<RawEvent> ServerFeed::Next() {
  Result<std::string_view> packet = connection_.ReadPacket();
  if (!packet) [[unlikely]]
    return Explain(std::move(packet).error());
  if (packet->front() != '\0') return Fail(ErrorKind::kTransient, "the server stopped sending its binlog");
  silence_ = {};
  return RawEvent{packet->substr(1)};
}

Error ServerFeed::Explain(Error error) const {
  if (error.kind() == ErrorKind::kConfig) {
    return std::move(error).Hint("{}", grant_);
  }
  if (connection_.error_code() != kCannotReadBinlog) return error;
  if (error.message().contains("same server")) {
    return std::move(error).As(ErrorKind::kConfig).Hint("leave out server_id, or give each reader its own");
  }
  return std::move(error).As(ErrorKind::kPositionLost);
}

}  // namespace levada::mysql
