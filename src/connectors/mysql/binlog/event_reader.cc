#include "connectors/mysql/binlog/event_reader.h"

#include <libdeflate.h>

#include "databases/mysql/client/wire.h"

namespace levada::mysql {
namespace {

constexpr std::size_t kChecksumSize = 4;

Result<void> VerifyChecksum(std::string_view bytes) {
  const std::size_t covered = bytes.size() - kChecksumSize;
  if (libdeflate_crc32(0, bytes.data(), covered) != Load<std::uint32_t>(bytes.data() + covered)) {
    return Fail(ErrorKind::kBadData, "an event is damaged: its checksum does not match");
  }
  return {};
}

Error Truncated() { return Fail(ErrorKind::kBadData, "an event is damaged: its length is wrong"); }

/// A server sends these again, with no offset, to a reader that starts in the middle of a file.
bool IsOfHead(EventType type) {
  return type == EventType::kFormatDescription || type == EventType::kStartEncryption;
}

}  // namespace

Result<const Event*> EventReader::Next() {
  while (true) {
    if (payload_) {
      const std::string_view inner = LEVADA_TRY(payload_->NextEvent());
      if (!inner.empty()) {
        const EventHeader header = EventHeader::Parse(inner);
        event_.type = header.type;
        event_.time = header.time;
        event_.flags = header.flags;
        event_.body = inner.substr(EventHeader::kSize);
        return &event_;
      }
      payload_.reset();
      return nullptr;
    }

    const RawEvent raw = LEVADA_TRY(feed_->Next());
    if (raw.bytes.empty()) return nullptr;
    if (!raw.opens_file.empty()) OpenFile(raw.opens_file, kFirstEventOffset);
    LEVADA_TRY(Frame(raw.bytes));
    LEVADA_TRY(Advance());
    if (event_.type != EventType::kTransactionPayload) return &event_;
    payload_.emplace(LEVADA_TRY(Payload::Open(event_.body)));
  }
}

Result<void> EventReader::Frame(std::string_view bytes) {
  if (bytes.size() < EventHeader::kSize) return Truncated();
  event_ = {EventHeader::Parse(bytes), point_.offset, bytes.substr(EventHeader::kSize)};
  if (event_.length != bytes.size()) return Truncated();
  if (event_.type == EventType::kFormatDescription) return ReadFormat(bytes);
  if (!checksummed_) return {};
  if (event_.body.size() < kChecksumSize) return Truncated();
  event_.body.remove_suffix(kChecksumSize);
  return VerifyChecksum(bytes);
}

Result<void> EventReader::ReadFormat(std::string_view bytes) {
  constexpr std::size_t kVersionSize = 50;
  constexpr std::size_t kFlagsOffset = 17;
  constexpr int kFirstWithChecksums = 50601;

  ByteReader in(event_.body);
  const std::uint16_t format = in.U16();
  const std::string_view version = in.Bytes(kVersionSize);
  in.Skip(4);
  const std::uint8_t header_size = in.U8();
  if (!in.ok() || in.rest().size() <= kChecksumSize) return Truncated();

  const char algorithm = bytes[bytes.size() - kChecksumSize - 1];
  checksummed_ = algorithm == 1;
  if (checksummed_) {
    std::string closed(bytes);  // The sum is of the event as it reads once the file is closed.
    closed[kFlagsOffset] = static_cast<char>(closed[kFlagsOffset] & ~EventHeader::kFileInUse);
    LEVADA_TRY(VerifyChecksum(closed));
  }
  file_.created = event_.time;
  file_.version = ServerVersion::Parse(version.substr(0, version.find('\0')));
  if (format != 4 || header_size != EventHeader::kSize || (algorithm != 0 && !checksummed_) ||
      file_.version.number < kFirstWithChecksums) {
    return Fail(ErrorKind::kBadData,
                "the binlog has an unknown format, or is from a server older than MySQL 5.6");
  }
  return {};
}

Result<void> EventReader::Advance() {
  if (event_.type == EventType::kRotate) {
    ByteReader in(event_.body);
    const std::uint64_t offset = in.U64();
    if (in.empty()) return Truncated();
    OpenFile(in.rest(), offset);
  } else if (event_.type == EventType::kHeartbeat || event_.type == EventType::kHeartbeatV2) {
    SkipToHeartbeat();
  } else if (event_.end != 0) {
    // The header's offset wraps at 4 GB, and jumps where the server leaves out transactions that we have.
    point_.offset += static_cast<std::uint32_t>(event_.end - point_.offset);
    event_.offset = point_.offset - event_.length;
  } else if (!IsOfHead(event_.type) && (event_.flags & EventHeader::kArtificial) == 0) {
    point_.offset += event_.length;
  }
  return {};
}

void EventReader::SkipToHeartbeat() {
  std::string_view file = event_.body;
  std::uint64_t offset = point_.offset + static_cast<std::int32_t>(event_.end - point_.offset);
  if (event_.type == EventType::kHeartbeatV2) {
    constexpr std::uint64_t kFileField = 1;
    constexpr std::uint64_t kOffsetField = 2;
    for (ByteReader in(event_.body); !in.empty();) {
      const std::uint64_t field = ReadPacked(in);
      ByteReader value(ReadPackedBytes(in));
      if (field == kFileField) file = value.rest();
      if (field == kOffsetField) offset = ReadPacked(value);
    }
  }
  if (file == *file_.name && static_cast<std::int64_t>(offset - point_.offset) > 0) point_.offset = offset;
}

void EventReader::OpenFile(std::string_view name, std::uint64_t offset) {
  file_.name = std::make_shared<const std::string>(name);
  file_.created = 0;
  point_ = {FileNumber(name), offset};
}

}  // namespace levada::mysql
