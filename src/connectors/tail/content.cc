#include "connectors/tail/content.h"

#include <fcntl.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <new>
#include <utility>

#include "base/byte_buffer.h"

namespace levada::tail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kGzipMagic = "\x1F\x8B";
constexpr std::size_t kLongestMagic = 10;
constexpr std::size_t kStep = 64 << 10;
constexpr int kGzipWindowBits = 16 + MAX_WBITS;

/// The name of a compression that cannot be read, whose bytes must not pass for lines.
std::string_view OtherCompression(std::string_view head) {
  if (head.starts_with("\xFD\x37zXZ\0"sv)) return "xz";
  if (head.starts_with("\x28\xB5\x2F\xFD")) return "zstd";
  if (head.starts_with("\x04\x22\x4D\x18")) return "lz4";
  if (head.starts_with("PK\x03\x04")) return "zip";
  if (head.starts_with("BZh") && head.ends_with("1AY&SY")) return "bzip2";
  return "";
}

}  // namespace

/// Keeps what it has unpacked from the last read's start on, since the next read overlaps that one.
class Content::Unpacker {
 public:
  explicit Unpacker(std::string damage) : damage_(std::move(damage)) {
    if (inflateInit2(&stream_, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
  }
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;
  ~Unpacker() { inflateEnd(&stream_); }

  Result<std::size_t> ReadAt(const File& file, std::uint64_t offset, std::span<char> into) {
    if (offset < window_start_) Rewind();
    DropBefore(offset);
    while (end() < offset + into.size() && LEVADA_TRY(Step(file))) DropBefore(offset);
    const std::size_t count = std::min(window_.size(), into.size());
    if (count > 0) std::memcpy(into.data(), window_.data(), count);
    return count;
  }

  [[nodiscard]] std::uint64_t end() const { return window_start_ + window_.size(); }
  [[nodiscard]] bool between_members() const { return between_members_; }
  [[nodiscard]] const std::string& damage() const { return damage_; }

 private:
  void Rewind() {
    inflateReset(&stream_);
    stream_.avail_in = 0;
    read_to_ = window_start_ = 0;
    window_.Truncate(0);
    between_members_ = false;
    damage_.clear();
  }

  void DropBefore(std::uint64_t offset) {
    const std::size_t count = std::min<std::uint64_t>(offset - window_start_, window_.size());
    if (count == 0) return;
    std::memmove(window_.data(), window_.data() + count, window_.size() - count);
    window_.Truncate(window_.size() - count);
    window_start_ += count;
  }

  /// Says whether another step may give more.
  Result<bool> Step(const File& file) {
    if (!damage_.empty()) return false;
    if (stream_.avail_in == 0) {
      stream_.avail_in = LEVADA_TRY(file.ReadAt(read_to_, input_));
      stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
      read_to_ += stream_.avail_in;
    }
    if (between_members_) {
      if (stream_.avail_in == 0) return false;
      // Like gzip, allow padding.
      for (; stream_.avail_in > 0 && *stream_.next_in == 0; --stream_.avail_in) ++stream_.next_in;
      if (stream_.avail_in == 0) return true;
      inflateReset(&stream_);
    }
    stream_.next_out = reinterpret_cast<Bytef*>(window_.Reserve(kStep));
    stream_.avail_out = kStep;
    const int outcome = inflate(&stream_, Z_NO_FLUSH);
    window_.EndAt(reinterpret_cast<char*>(stream_.next_out));
    between_members_ = outcome == Z_STREAM_END;
    if (outcome == Z_OK || outcome == Z_STREAM_END) return true;
    if (outcome == Z_MEM_ERROR) throw std::bad_alloc();
    if (outcome != Z_BUF_ERROR)
      damage_ =
          fmt::format("the gzip file is damaged ({})", stream_.msg != nullptr ? stream_.msg : "unknown");
    return false;
  }

  z_stream stream_{};
  std::array<char, kStep> input_{};
  std::uint64_t read_to_ = 0;
  ByteBuffer window_;
  std::uint64_t window_start_ = 0;
  bool between_members_ = false;
  std::string damage_;
};

Result<std::unique_ptr<Content>> Content::Open(const std::string& path, const FileId& id) {
  // A FIFO that has just taken the name must not block.
  Result<File> file = File::Open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!file && IsAt(path, id)) return std::move(file).error();
  if (!file) return nullptr;
  const FileStatus status = LEVADA_TRY(StatusOf(*file));
  if (!id.Is(status.id)) return nullptr;
  auto content = std::make_unique<Content>(*std::move(file));
  LEVADA_TRY(content->TakeStatus(status));
  return content;
}

Content::Content(File file) : file_(std::move(file)) {}
Content::~Content() = default;

Result<FileStatus> Content::Refresh() {
  const FileStatus status = LEVADA_TRY(StatusOf(file_));
  LEVADA_TRY(TakeStatus(status));
  return status;
}

Result<void> Content::TakeStatus(const FileStatus& status) {
  status_ = status;
  head_.reset();
  if (knows_kind_ || status_.size == 0) return {};
  const std::string head = LEVADA_TRY(Read(0, kLongestMagic));
  if (head.starts_with(kGzipMagic)) {
    unpacker_ = std::make_unique<Unpacker>("");
  } else if (const std::string_view other = OtherCompression(head); !other.empty()) {
    unpacker_ = std::make_unique<Unpacker>(fmt::format("the file is compressed with {}, not gzip", other));
  }
  knows_kind_ = packed() || head.size() == kLongestMagic;
  return {};
}

Result<std::size_t> Content::ReadAt(std::uint64_t offset, std::span<char> into) {
  return packed() ? unpacker_->ReadAt(file_, offset, into) : file_.ReadAt(offset, into);
}

Result<std::string> Content::Read(std::uint64_t offset, std::size_t count) {
  if (packed() || offset > 0 || count > kHeadBytes) return ReadAnew(offset, count);
  // To ask for more than the file holds would take a second call, which finds its end.
  if (!head_) head_ = LEVADA_TRY(ReadAnew(0, std::min<std::uint64_t>(status_.size, kHeadBytes)));
  return head_->substr(0, count);
}

Result<std::string> Content::ReadAnew(std::uint64_t offset, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(LEVADA_TRY(ReadAt(offset, bytes)));
  return bytes;
}

Result<std::uint64_t> Content::Length() {
  if (!packed()) return status_.size;
  LEVADA_TRY(Read(std::numeric_limits<std::int64_t>::max(), 1));
  return unpacker_->end();
}

bool Content::cut_short() const { return packed() && !unpacker_->between_members(); }

std::string Content::damage() const { return packed() ? unpacker_->damage() : ""; }

}  // namespace levada::tail
