#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/byte_buffer.h"
#include "base/file.h"
#include "connectors/mysql/binlog/event_feed.h"
#include "connectors/mysql/binlog/log_position.h"

namespace levada::mysql {

/// The binlog files that match a pattern, in order, followed as they grow and as more appear.
class FileFeed final : public EventFeed {
 public:
  /// Starts at the head of the file named `first`, or of the first that matches if that is empty.
  static Result<FileFeed> Open(std::string pattern, std::string first);

  Result<bool> Wait(std::chrono::microseconds timeout, int wake) override;
  Result<RawEvent> Next() override;

  /// Where each file that matches ends now, oldest first. There is at least one.
  [[nodiscard]] Result<std::vector<LogPosition>> ListEnds() const;

  [[nodiscard]] const std::string& file_name() const { return name_; }

  /// Whether the server closed the file being read, so that nothing in it is still to come.
  [[nodiscard]] bool file_is_closed() const { return closed_; }

  /// Whether the file ends inside an event. Meaningful once Wait says that there is nothing to read.
  [[nodiscard]] bool ends_inside_event() const { return start_ < buffer_.size(); }

 private:
  FileFeed(std::string pattern, std::string first) : pattern_(std::move(pattern)), name_(std::move(first)) {}

  /// Buffers the next event, moving to the next file if need be. False if there is none yet.
  Result<bool> BufferEvent();
  Result<bool> BufferEventOfThisFile();
  Result<bool> Fill(std::size_t size);
  Result<bool> OpenNextFile();
  [[nodiscard]] std::vector<std::string> ListFiles() const;
  [[nodiscard]] Error Damaged(std::string_view how) const;

  std::string pattern_;
  std::string name_;  ///< Of the file being read, or to be read first.
  std::optional<File> file_;
  bool closed_ = false;
  bool finished_ = false;     ///< The last event was one that ends a file.
  std::string unfinished_;    ///< The file before this one, if it had no such event.
  std::uint64_t offset_ = 0;  ///< In the file, of the next event, which is at `start_` in `buffer_`.
  ByteBuffer buffer_;
  std::size_t start_ = 0;
};

}  // namespace levada::mysql
