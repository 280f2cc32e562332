#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "connectors/mysql/binlog/event.h"
#include "connectors/mysql/binlog/event_feed.h"
#include "connectors/mysql/binlog/log_position.h"
#include "connectors/mysql/binlog/payload.h"
#include "databases/mysql/client/server_version.h"

namespace levada::mysql {

/// What the head of a binlog file says.
struct LogFile {
  std::shared_ptr<const std::string> name = std::make_shared<const std::string>();
  std::uint32_t created = 0;  ///< Tells the file from another of the same name. 0 until its head is read.
  ServerVersion version;
};

/// Checks a feed's events, counts their offsets in 64 bits, and unpacks compressed transactions.
class EventReader {
 public:
  explicit EventReader(EventFeed& feed) : feed_(&feed) {}

  /// The next event, valid until the next call; null if the feed has none yet. Events from inside a
  /// compressed transaction have the offset and length of the whole.
  Result<const Event*> Next();

  /// After the last event.
  [[nodiscard]] LogPoint point() const { return point_; }
  [[nodiscard]] const LogFile& file() const { return file_; }

 private:
  Result<void> Frame(std::string_view bytes);
  Result<void> ReadFormat(std::string_view bytes);
  Result<void> Advance();
  void SkipToHeartbeat();
  void OpenFile(std::string_view name, std::uint64_t offset);

  EventFeed* feed_;
  Event event_;
  LogPoint point_;
  LogFile file_;
  bool checksummed_ = false;
  std::optional<Payload> payload_;
};

}  // namespace levada::mysql
