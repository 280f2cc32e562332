#pragma once

#include <chrono>
#include <cstdint>
#include <variant>

#include "connectors/mysql/binlog/event_feed.h"
#include "connectors/mysql/binlog/gtid.h"
#include "connectors/mysql/binlog/log_position.h"
#include "databases/mysql/client/connection.h"

namespace levada::mysql {

struct DumpRequest {
  /// A position, or the transactions to leave out. The protocol cannot ask for an offset past 4 GB, so such a
  /// dump starts at the head of the file, and the caller passes over what it has.
  std::variant<LogPosition, GtidSet> from;
  std::uint32_t server_id = 0;       ///< The server drops any other reader that has this id.
  std::chrono::seconds timeout{30};  ///< A server that is silent for this long is taken to be gone.
  std::string grant;                 ///< The hint for an account that may not read the binlog.
};

/// A server's binlog, read as a replica reads it. A position that the server cannot serve is kPositionLost.
class ServerFeed final : public EventFeed {
 public:
  static Result<ServerFeed> Open(Connection connection, const DumpRequest& request);

  Result<bool> Wait(std::chrono::microseconds timeout, int wake) override;
  Result<RawEvent> Next() override;

 private:
  ServerFeed(Connection connection, const DumpRequest& request)
      : connection_(std::move(connection)), timeout_(request.timeout), grant_(request.grant) {}

  [[nodiscard]] Error Explain(Error error) const;

  Connection connection_;
  std::chrono::seconds timeout_;
  std::string grant_;
  std::chrono::steady_clock::duration silence_{};  ///< Spent waiting since the last event.
};

}  // namespace levada::mysql
