#include "connectors/mysql/binlog/spool.h"

#include <algorithm>

#include "base/byte_reader.h"

namespace levada::mysql {
namespace {

/// Checkpoints hold records in this layout, so it is part of their format.
struct StoredHead {
  std::uint64_t offset;
  std::uint64_t table_id;
  std::uint32_t time;
  std::uint32_t length;
  std::uint32_t size;
  std::uint16_t flags;
  std::uint16_t kind;
};
static_assert(sizeof(StoredHead) == 32);

StoredHead HeadOf(const Record& record) {
  return {record.offset,
          record.table_id,
          record.time,
          record.length,
          static_cast<std::uint32_t>(record.bytes.size()),
          record.flags,
          std::to_underlying(record.kind)};
}

Record RecordOf(const StoredHead& head, std::string_view bytes) {
  return {static_cast<Record::Kind>(head.kind),
          head.flags,
          head.time,
          head.length,
          head.offset,
          head.table_id,
          bytes};
}

/// The unit of reading and writing the file.
constexpr std::size_t kSpoolBlockSize = 1 << 20;

}  // namespace

void WriteRecord(const Record& record, ByteBuffer& out) {
  out.AppendValue(HeadOf(record));
  out.Append(record.bytes);
}

Result<void> ReadRecords(std::string_view bytes, Spool& spool) {
  for (ByteReader in(bytes); !in.empty();) {
    const std::string_view stored = in.Bytes(sizeof(StoredHead));
    const auto head = in.ok() ? Load<StoredHead>(stored.data()) : StoredHead{};
    const Record record = RecordOf(head, in.Bytes(head.size));
    if (!in.ok() || record.kind > Record::Kind::kRowsQuery)
      return Fail(ErrorKind::kBadData, "saved rows are damaged");
    LEVADA_TRY(spool.Append(record));
  }
  return {};
}

Result<void> Spool::Append(const Record& record) {
  if (tail_.size() + record.bytes.size() <= (file_ ? kSpoolBlockSize : options_.memory)) [[likely]] {
    WriteRecord(record, tail_);
    return {};
  }
  if (!file_) file_ = LEVADA_TRY(File::Temporary(options_.directory));
  tail_.AppendValue(HeadOf(record));
  for (const std::string_view part : {tail_.view(), record.bytes}) {
    LEVADA_TRY(file_->WriteAt(spilled_, part).While("holding a large transaction until its commit"));
    spilled_ += part.size();
  }
  tail_.Truncate(0);
  return {};
}

void Spool::UndoSince(std::uint64_t mark) {
  while (!undone_.empty() && undone_.back().first >= mark) undone_.pop_back();
  undone_.emplace_back(mark, size());
}

void Spool::Clear() {
  file_.reset();
  spilled_ = 0;
  tail_.Truncate(0);
  undone_.clear();
}

Result<const Record*> Spool::Cursor::Next() {
  const auto& undone = spool_->undone_;
  while (at_ < spool_->size()) {
    while (next_undone_ < undone.size() && undone[next_undone_].second <= at_) ++next_undone_;
    const bool is_undone = next_undone_ < undone.size() && undone[next_undone_].first <= at_;
    const auto head = Load<StoredHead>(LEVADA_TRY(Take(sizeof(StoredHead))).data());
    record_ = RecordOf(head, LEVADA_TRY(Take(head.size)));
    if (!is_undone || record_.kind == Record::Kind::kStatement) return &record_;
  }
  return nullptr;
}

Result<std::string_view> Spool::Cursor::Take(std::size_t size) {
  const std::uint64_t start = std::exchange(at_, at_ + size);
  if (start >= spool_->spilled_) return spool_->tail_.view().substr(start - spool_->spilled_, size);
  if (at_ > window_start_ + window_.size()) {
    const std::size_t wanted = std::max(size, kSpoolBlockSize);
    window_.Truncate(0);
    char* room = window_.Reserve(wanted);
    window_.EndAt(room + LEVADA_TRY(spool_->file_->ReadAt(start, {room, wanted})));
    window_start_ = start;
    if (window_.size() < size) return Fail(ErrorKind::kFailed, "{} was cut short", spool_->file_->path());
  }
  return window_.view().substr(start - window_start_, size);
}

}  // namespace levada::mysql
