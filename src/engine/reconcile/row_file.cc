#include "engine/reconcile/row_file.h"

#include <unistd.h>
#include <zstd.h>

#include <array>

#include "engine/shape_memory.h"

namespace levada::reconcile {
namespace {

constexpr std::string_view kMagic = "levada rows 1\n";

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

struct RowFileWriter::Compressor {
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
  ByteBuffer frame;
};

RowFileWriter::RowFileWriter(std::shared_ptr<File> file)
    : file_(std::move(file)), compressor_(std::make_unique<Compressor>()) {
  LEVADA_CHECK(compressor_->context != nullptr);
  ZSTD_CCtx_setParameter(compressor_->context.get(), ZSTD_c_compressionLevel, kLevel);
  ZSTD_CCtx_setParameter(compressor_->context.get(), ZSTD_c_checksumFlag, 1);
}

RowFileWriter::RowFileWriter(RowFileWriter&&) noexcept = default;
RowFileWriter::~RowFileWriter() = default;

Result<void> RowFileWriter::Begin(const SchemaPtr& schema) {
  if (::ftruncate(file_->descriptor(), 0) != 0) return FailWithErrno("emptying", file_->path());
  LEVADA_TRY(file_->WriteAt(0, kMagic));
  size_ = kMagic.size();
  rows_ = 0;
  schema_ = nullptr;
  return Reshape(schema);
}

Result<void> RowFileWriter::Reshape(const SchemaPtr& schema) {
  if (std::exchange(schema_, schema) == schema) return {};
  return AddFrame(ShapeMemory({Shapes{schema, schema}}).blob()->bytes, 0);
}

Result<void> RowFileWriter::Add(std::string_view bytes, std::size_t rows) {
  rows_ += rows;
  return rows == 0 ? Result<void>() : AddFrame(bytes, rows);
}

Result<void> RowFileWriter::AddFrame(std::string_view bytes, std::size_t rows) {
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

Result<RowFileReader> RowFileReader::Open(std::shared_ptr<File> file) {
  std::array<char, kMagic.size()> magic{};
  LEVADA_TRY(ReadExactly(*file, 0, magic));
  if (std::string_view(magic) != kMagic) return Damaged(*file);

  RowFileReader reader(std::move(file));
  reader.offset_ = kMagic.size();
  ByteBuffer shape;
  if (LEVADA_TRY(reader.ReadFrame(shape)) != 0) return Damaged(*reader.file_);
  return reader;
}

Result<std::size_t> RowFileReader::Next(ByteBuffer& bytes) {
  while (true) {
    if (const std::size_t rows = LEVADA_TRY(ReadFrame(bytes)); rows > 0) return rows;
  }
}

Result<std::size_t> RowFileReader::ReadFrame(ByteBuffer& bytes) {
  std::array<char, sizeof(FrameHeader)> start{};
  LEVADA_TRY(ReadExactly(*file_, offset_, start));
  const auto header = Load<FrameHeader>(start.data());
  ByteBuffer frame;
  LEVADA_TRY(ReadExactly(*file_, offset_ + sizeof header, {frame.Reserve(header.bytes), header.bytes}));
  const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), header.bytes);
  if (size > UINT32_MAX) return Damaged(*file_);
  bytes.Truncate(0);
  char* at = bytes.Reserve(size);
  if (ZSTD_decompress(at, size, frame.data(), header.bytes) != size) return Damaged(*file_);
  bytes.EndAt(at + size);
  offset_ += sizeof header + header.bytes;
  if (header.rows > 0) return header.rows;

  const Result<std::vector<Shapes>> shapes = ShapeMemory::Read({.bytes = std::string(bytes.view())});
  if (!shapes || shapes->size() != 1) return Damaged(*file_);
  const SchemaPtr& schema = shapes->front().source;
  yardstick_ = LEVADA_TRY(Yardstick::Make(schema, {.key = KeyNames(*schema)}, true));
  return 0;
}

}  // namespace levada::reconcile
