#include "engine/reconcile/snapshot_file.h"

#include <unistd.h>
#include <zstd.h>

#include <array>

#include "engine/shape_memory.h"

namespace levada::reconcile {
namespace {

constexpr std::string_view kMagic = "levada snapshot 1\n";

/// A snapshot is written every round, so speed counts for more than size.
constexpr int kLevel = -1;

struct FrameHeader {
  std::uint32_t bytes = 0;
  std::uint32_t rows = 0;
};

Error Damaged(const File& file) { return Fail(ErrorKind::kBadData, "{} is damaged", file.path()); }

Result<void> ReadExactly(const File& file, std::uint64_t offset, std::span<char> into) {
  return LEVADA_TRY(file.ReadAt(offset, into)) == into.size() ? Result<void>() : Damaged(file);
}

}  // namespace

struct SnapshotWriter::Compressor {
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
  ByteBuffer frame;
};

SnapshotWriter::SnapshotWriter(std::shared_ptr<File> file, SchemaPtr schema)
    : file_(std::move(file)), schema_(std::move(schema)), compressor_(std::make_unique<Compressor>()) {
  LEVADA_CHECK(compressor_->context != nullptr);
  ZSTD_CCtx_setParameter(compressor_->context.get(), ZSTD_c_compressionLevel, kLevel);
  ZSTD_CCtx_setParameter(compressor_->context.get(), ZSTD_c_checksumFlag, 1);
}

SnapshotWriter::SnapshotWriter(SnapshotWriter&&) noexcept = default;
SnapshotWriter::~SnapshotWriter() = default;

Result<void> SnapshotWriter::Begin() {
  if (::ftruncate(file_->descriptor(), 0) != 0) return FailWithErrno("emptying", file_->path());
  LEVADA_TRY(file_->WriteAt(0, kMagic));
  size_ = kMagic.size();
  rows_ = 0;
  return AddFrame(ShapeMemory({Shapes{schema_, schema_}}).blob()->bytes, 0);
}

Result<void> SnapshotWriter::Add(const PackedRows& packed) {
  rows_ += packed.rows.size();
  return packed.rows.empty() ? Result<void>() : AddFrame(packed.bytes.view(), packed.rows.size());
}

Result<void> SnapshotWriter::AddFrame(std::string_view bytes, std::size_t rows) {
  const std::size_t room = ZSTD_compressBound(bytes.size());
  char* frame = compressor_->frame.Reserve(sizeof(FrameHeader) + room);
  const std::size_t size = ZSTD_compress2(compressor_->context.get(), frame + sizeof(FrameHeader), room,
                                          bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0 || room > UINT32_MAX) {
    return Fail(ErrorKind::kFailed, "rows of {} cannot be compressed for {}", schema_->name, file_->path());
  }
  const FrameHeader header{static_cast<std::uint32_t>(size), static_cast<std::uint32_t>(rows)};
  std::memcpy(frame, &header, sizeof header);
  LEVADA_TRY(file_->WriteAt(size_, {frame, sizeof header + size}));
  size_ += sizeof header + size;
  return {};
}

Result<SnapshotReader> SnapshotReader::Open(std::shared_ptr<File> file) {
  std::array<char, kMagic.size()> magic{};
  LEVADA_TRY(ReadExactly(*file, 0, magic));
  if (std::string_view(magic) != kMagic) return Damaged(*file);

  SnapshotReader reader(std::move(file));
  reader.first_rows_ = kMagic.size();
  ByteBuffer shape;
  LEVADA_TRY(reader.ReadFrame(reader.first_rows_, shape));
  const Result<std::vector<Shapes>> shapes = ShapeMemory::Read({.bytes = std::string(shape.view())});
  if (!shapes || shapes->size() != 1) return Damaged(*reader.file_);
  reader.schema_ = shapes->front().source;
  reader.slots_ = SlotsOf(*reader.schema_, reader.schema_->key);
  return reader;
}

Result<TableRows> SnapshotReader::ReadAt(std::uint64_t& offset) const {
  if (offset == 0) offset = first_rows_;
  ByteBuffer bytes;
  const std::size_t rows = LEVADA_TRY(ReadFrame(offset, bytes));
  return Unpack(schema_, slots_, bytes.view(), rows);
}

Result<std::size_t> SnapshotReader::ReadFrame(std::uint64_t& offset, ByteBuffer& bytes) const {
  std::array<char, sizeof(FrameHeader)> start{};
  LEVADA_TRY(ReadExactly(*file_, offset, start));
  const auto header = Load<FrameHeader>(start.data());
  ByteBuffer frame;
  LEVADA_TRY(ReadExactly(*file_, offset + sizeof header, {frame.Reserve(header.bytes), header.bytes}));
  const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), header.bytes);
  if (size > UINT32_MAX) return Damaged(*file_);
  bytes.Truncate(0);
  char* at = bytes.Reserve(size);
  if (ZSTD_decompress(at, size, frame.data(), header.bytes) != size) return Damaged(*file_);
  bytes.EndAt(at + size);
  offset += sizeof header + header.bytes;
  return header.rows;
}

}  // namespace levada::reconcile
