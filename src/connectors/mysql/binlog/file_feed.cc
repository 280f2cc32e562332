#include "connectors/mysql/binlog/file_feed.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <span>

#include "base/poll.h"
#include "connectors/mysql/binlog/event.h"

namespace levada::mysql {
namespace {

constexpr std::string_view kMagic =
    "\xfe"
    "bin";
constexpr std::string_view kEncryptedMagic =
    "\xfd"
    "bin";
constexpr std::size_t kBlockSize = 1 << 18;
constexpr std::chrono::microseconds kPollInterval = std::chrono::milliseconds(100);

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::pair<std::uint64_t, std::string_view> Rank(std::string_view path) {
  return {FileNumber(BaseName(path)), BaseName(path)};
}

/// Only a crash leaves a file unfinished, and the head of the next then records the server's start.
bool BeginsAtStartUp(std::string_view head) {
  constexpr std::size_t kStartTimeOffset = EventHeader::kSize + 52;
  ByteReader in(head);
  in.Skip(kStartTimeOffset);
  return in.U32() != 0;
}

Error Encrypted(std::string_view path) {
  return Fail(ErrorKind::kBadData, "{} is encrypted", path)
      .Hint("read it through its server, with a mysql:// source");
}

}  // namespace

Result<FileFeed> FileFeed::Open(std::string pattern, std::string first) {
  FileFeed feed(std::move(pattern), std::move(first));
  LEVADA_TRY(feed.ListEnds());
  return feed;
}

Result<std::vector<LogPosition>> FileFeed::ListEnds() const {
  std::vector<LogPosition> ends;
  for (const std::string& path : ListFiles()) {
    // One that is gone was purged just now.
    if (struct stat status{}; ::stat(path.c_str(), &status) == 0)
      ends.emplace_back(std::string(BaseName(path)), static_cast<std::uint64_t>(status.st_size));
  }
  if (ends.empty()) return Fail(ErrorKind::kConfig, "no file matches {}", pattern_);
  return ends;
}

Result<bool> FileFeed::Wait(std::chrono::microseconds timeout, int wake) {
  if (LEVADA_TRY(BufferEvent())) return true;
  WaitToRead(-1, wake, std::min(timeout, kPollInterval));
  return false;
}

Result<RawEvent> FileFeed::Next() {
  if (!LEVADA_TRY(BufferEvent())) return RawEvent{};
  const std::string_view rest = buffer_.view().substr(start_);
  const EventHeader header = EventHeader::Parse(rest);
  const bool first = offset_ == kFirstEventOffset;
  if (first != (header.type == EventType::kFormatDescription))
    return Damaged("a file's head is missing or misplaced");
  if (first) {
    closed_ = (header.flags & EventHeader::kFileInUse) == 0;
    if (!unfinished_.empty() && !BeginsAtStartUp(rest.substr(0, header.length))) {
      return Fail(ErrorKind::kBadData,
                  "{} is cut short: the server went on to {}, but the event that says so is missing",
                  unfinished_, name_);
    }
  }
  finished_ = header.type == EventType::kRotate || header.type == EventType::kStop;
  if (header.type == EventType::kStartEncryption) return Encrypted(file_->path());
  start_ += header.length;
  offset_ += header.length;
  return RawEvent{rest.substr(0, header.length), first ? name_ : std::string_view()};
}

Result<bool> FileFeed::BufferEvent() {
  while (!file_ || !LEVADA_TRY(BufferEventOfThisFile())) {
    if (!LEVADA_TRY(OpenNextFile())) return false;
  }
  return true;
}

Result<bool> FileFeed::BufferEventOfThisFile() {
  if (offset_ == 0) {
    if (!LEVADA_TRY(Fill(kMagic.size()))) return false;
    if (buffer_.view().starts_with(kEncryptedMagic)) return Encrypted(file_->path());
    if (!buffer_.view().starts_with(kMagic))
      return Fail(ErrorKind::kBadData, "{} is not a binlog", file_->path());
    start_ = offset_ = kMagic.size();
  }
  if (!LEVADA_TRY(Fill(EventHeader::kSize))) return false;
  const EventHeader header = EventHeader::Parse(buffer_.view().substr(start_));
  if (header.length < EventHeader::kSize || header.length > EventHeader::kLongestEvent ||
      (header.end != 0 && header.end != static_cast<std::uint32_t>(offset_ + header.length))) {
    return Damaged("an event's length is wrong");
  }
  return Fill(header.length);
}

Result<bool> FileFeed::Fill(std::size_t size) {
  while (buffer_.size() - start_ < size) {
    if (start_ > 0) {
      buffer_.EndAt(std::ranges::copy(buffer_.view().substr(start_), buffer_.data()).out);
      start_ = 0;
    }
    char* room = buffer_.Reserve(kBlockSize);
    const std::size_t count = LEVADA_TRY(file_->ReadAt(offset_ + buffer_.size(), {room, kBlockSize}));
    if (count == 0) return false;
    buffer_.EndAt(room + count);
  }
  return true;
}

Result<bool> FileFeed::OpenNextFile() {
  const std::vector<std::string> paths = ListFiles();
  const auto next = file_ ? std::ranges::upper_bound(paths, Rank(name_), {}, Rank)
                          : std::ranges::lower_bound(paths, Rank(name_), {}, Rank);
  if (next == paths.end()) return false;
  if (file_) {
    // The server finishes a file before it starts the next, perhaps since we last looked.
    if (LEVADA_TRY(BufferEventOfThisFile())) return true;
    unfinished_ = finished_ ? "" : file_->path();
  }
  const std::uint64_t expected = FileNumber(name_) + (file_ ? 1 : 0);
  if (FileNumber(name_) != 0 && Rank(*next).first != expected) {
    return Fail(ErrorKind::kPositionLost, "binlog file number {} is missing: {} comes next", expected, *next)
        .Hint(
            "restore it, and keep each server's files apart; or pass over it with `levada reset --position`");
  }
  file_ = LEVADA_TRY(File::Open(*next, O_RDONLY));
  name_ = BaseName(*next);
  closed_ = finished_ = false;
  offset_ = start_ = 0;
  buffer_.Truncate(0);
  return true;
}

std::vector<std::string> FileFeed::ListFiles() const {
  glob_t found{};
  ::glob(pattern_.c_str(), GLOB_NOSORT | GLOB_TILDE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  // The server's own lists lie beside its logs, and match the same patterns.
  std::erase_if(paths, [](const std::string& path) {
    return path.ends_with(".index") || path.ends_with(".state") || path.ends_with(".idx");
  });
  std::ranges::sort(paths, {}, Rank);
  return paths;
}

Error FileFeed::Damaged(std::string_view how) const {
  return Fail(ErrorKind::kBadData, "{} is damaged at offset {}: {}", file_->path(), offset_, how);
}

}  // namespace levada::mysql
