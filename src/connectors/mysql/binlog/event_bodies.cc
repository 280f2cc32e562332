#include "connectors/mysql/binlog/event_bodies.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/strings.h"
#include "connectors/mysql/binlog/payload.h"
#include "databases/mysql/client/wire.h"

namespace levada::mysql {
namespace {

Error Damaged(std::string_view what) { return Fail(ErrorKind::kBadData, "{} event is damaged", what); }

/// Reads gtrid and bqual after their lengths, each `width` bytes long.
std::string ReadXid(ByteReader& in, std::size_t width) {
  const auto format = static_cast<std::int32_t>(in.U32());
  const std::uint64_t global_size = in.UInt(width);
  const std::uint64_t branch_size = in.UInt(width);
  const std::string global = ToHex(in.Bytes(global_size));
  return fmt::format("x'{}',x'{}',{}", global, ToHex(in.Bytes(branch_size)), format);
}

GtidEvent ReadMariaDbGtid(ByteReader& in, std::uint32_t server_id) {
  constexpr std::uint8_t kStandalone = 1;
  constexpr std::uint8_t kHasCommitId = 2;
  constexpr std::uint8_t kHasXid = 64 | 128;
  constexpr std::uint8_t kStartsOrUndoesAlter = 2 | 8;

  const std::uint64_t sequence = in.U64();
  const std::uint32_t domain = in.U32();
  const std::uint8_t flags = in.U8();
  if ((flags & kHasCommitId) != 0) in.Skip(8);
  if ((flags & kHasXid) != 0) ReadXid(in, 1);
  const std::uint8_t more_flags = in.empty() ? 0 : in.U8();
  return {.gtid = MariaDbGtid{domain, server_id, sequence},
          .begins = (flags & kStandalone) == 0,
          .is_tentative = (more_flags & kStartsOrUndoesAlter) != 0};
}

MySqlGtid ReadPlainGtid(ByteReader& in, GtidEvent& event) {
  constexpr std::size_t kLogicalClockSize = 17;
  constexpr std::size_t kTimeSize = 7;
  constexpr std::uint64_t kOriginalTimeFollows = std::uint64_t{1} << 55;
  MySqlGtid gtid;
  in.Skip(1);
  std::ranges::copy(in.Bytes(gtid.origin.uuid.size()), gtid.origin.uuid.begin());
  gtid.number = in.U64();
  if (in.rest().size() < kLogicalClockSize) return gtid;
  in.Skip(1);
  event.clock = {static_cast<std::int64_t>(in.U64()), static_cast<std::int64_t>(in.U64())};
  if (in.rest().size() >= kTimeSize) event.commit_time = in.UInt(kTimeSize) & ~kOriginalTimeFollows;
  return gtid;
}

/// A tagged GTID is a message of numbered fields in rising order. Those after the time do not concern us.
MySqlGtid ReadTaggedGtid(ByteReader& in, GtidEvent& event) {
  enum Field : std::uint8_t { kFlags, kUuid, kNumber, kTag, kLastCommitted, kSequence, kTime };
  ReadVarint(in);  // The format's version,
  ReadVarint(in);  // the message's size,
  ReadVarint(in);  // and the last field that a replica must know.

  // The low bit is the sign, and none of these is negative.
  const auto read_signed = [&in] { return static_cast<std::int64_t>(ReadVarint(in) >> 1); };
  MySqlGtid gtid;
  while (!in.empty()) {
    const std::uint64_t field = ReadVarint(in);
    if (field > kTime) break;
    if (field == kFlags) ReadVarint(in);
    if (field == kLastCommitted) event.clock.last_committed = read_signed();
    if (field == kSequence) event.clock.sequence_number = read_signed();
    if (field == kTime) event.commit_time = ReadVarint(in);
    if (field == kUuid)
      std::ranges::generate(gtid.origin.uuid, [&] { return static_cast<char>(ReadVarint(in)); });
    if (field == kNumber) gtid.number = static_cast<std::uint64_t>(read_signed());
    if (field == kTag) gtid.origin.tag = in.Bytes(ReadVarint(in));
  }
  return gtid;
}

struct TableEventLayout {
  Record::Kind kind;
  bool has_extra_data;
  bool compressed;
};

std::optional<TableEventLayout> LayoutOf(EventType type) {
  using enum EventType;
  using Kind = Record::Kind;
  // clang-format off
  switch (type) {
    case kTableMap:               return {{Kind::kTableMap, false, false}};
    case kWriteRowsV1:            return {{Kind::kInsert, false, false}};
    case kUpdateRowsV1:           return {{Kind::kUpdate, false, false}};
    case kDeleteRowsV1:           return {{Kind::kDelete, false, false}};
    case kWriteRows:              return {{Kind::kInsert, true, false}};
    case kUpdateRows:             return {{Kind::kUpdate, true, false}};
    case kDeleteRows:             return {{Kind::kDelete, true, false}};
    case kPartialUpdateRows:      return {{Kind::kPartialUpdate, true, false}};
    case kCompressedWriteRowsV1:  return {{Kind::kInsert, false, true}};
    case kCompressedUpdateRowsV1: return {{Kind::kUpdate, false, true}};
    case kCompressedDeleteRowsV1: return {{Kind::kDelete, false, true}};
    case kCompressedWriteRows:    return {{Kind::kInsert, true, true}};
    case kCompressedUpdateRows:   return {{Kind::kUpdate, true, true}};
    case kCompressedDeleteRows:   return {{Kind::kDelete, true, true}};
    default:                      return std::nullopt;
  }
  // clang-format on
}

/// The column count and the bitmaps of present columns are never compressed.
Result<std::string_view> InflateRows(const Record& rows, ByteBuffer& scratch) {
  ByteReader in(rows.bytes);
  const std::uint64_t bitmap_size = (ReadPacked(in) + 7) / 8;
  in.Skip(rows.kind == Record::Kind::kUpdate ? 2 * bitmap_size : bitmap_size);
  scratch.Truncate(0);
  scratch.Append(rows.bytes.substr(0, rows.bytes.size() - in.rest().size()));
  LEVADA_TRY(InflateMariaDbEvent(in.rest(), scratch));
  return scratch.view();
}

}  // namespace

Result<GtidEvent> GtidEvent::Parse(const Event& event) {
  ByteReader in(event.body);
  GtidEvent parsed;
  if (event.type == EventType::kMariaDbGtid) {
    parsed = ReadMariaDbGtid(in, event.server_id);
  } else if (event.type != EventType::kAnonymousGtid) {
    const MySqlGtid gtid =
        event.type == EventType::kGtid ? ReadPlainGtid(in, parsed) : ReadTaggedGtid(in, parsed);
    if (gtid.number == 0 || gtid.number >= std::numeric_limits<std::int64_t>::max()) return Damaged("a GTID");
    parsed.gtid = gtid;
  }
  if (!in.ok()) return Damaged("a GTID");
  return parsed;
}

Result<GtidSet> ParseEarlierGtids(const Event& event) {
  if (event.type == EventType::kPreviousGtids) return GtidSet::Decode(event.body);
  constexpr std::uint32_t kCountBits = (1U << 28) - 1;
  ByteReader in(event.body);
  GtidSet set;
  // A domain's latest is listed last.
  for (std::uint32_t count = in.U32() & kCountBits; count > 0 && in.ok(); --count) {
    set.Add(MariaDbGtid{in.U32(), in.U32(), in.U64()});
  }
  if (!in.ok()) return Damaged("a GTID list");
  return set;
}

Result<XaPrepareEvent> XaPrepareEvent::Parse(const Event& event) {
  ByteReader in(event.body);
  XaPrepareEvent parsed{in.U8() != 0, ReadXid(in, 4)};
  if (!in.ok()) return Damaged("an XA PREPARE");
  return parsed;
}

std::string ParseIncident(const Event& event) {
  ByteReader in(event.body);
  in.Skip(2);
  const std::string_view message = in.Bytes(in.U8());
  return std::string(message.empty() ? "changes were lost" : message);
}

bool IsTableEvent(EventType type) { return LayoutOf(type).has_value(); }

Result<Record> ParseTableEvent(const Event& event, ByteBuffer& scratch) {
  const std::optional<TableEventLayout> layout = LayoutOf(event.type);
  LEVADA_CHECK(layout.has_value());
  ByteReader in(event.body);
  Record record{.kind = layout->kind, .time = event.time, .length = event.length, .offset = event.offset};
  record.table_id = in.UInt(6);
  record.flags = in.U16();
  if (layout->has_extra_data) in.Skip(std::size_t{in.U16()} - 2);  // The length counts itself.
  record.bytes = in.rest();
  if (!in.ok()) return Damaged("a rows or table map");
  if (layout->compressed) record.bytes = LEVADA_TRY(InflateRows(record, scratch));
  return record;
}

}  // namespace levada::mysql
