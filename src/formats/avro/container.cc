#include "formats/avro/container.h"

#include <arrow/util/compression.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <memory>
#include <utility>

#include "base/strings.h"
#include "formats/avro/arrow_status.h"
#include "formats/avro/binary.h"
#include "formats/avro/documents.h"
#include "formats/avro/resolution.h"
#include "model/checkpoint.h"

namespace levada::avro {
namespace {

using enum ErrorKind;

constexpr std::size_t kMarkerSize = 16;
constexpr std::size_t kChecksumSize = 4;
constexpr std::size_t kStep = 1 << 20;
constexpr std::size_t kMaxEmptyDatums = 1 << 16;

/// In the order of Codec.
constexpr auto kCodecNames =
    std::to_array<std::string_view>({"null", "deflate", "snappy", "zstandard", "bzip2"});

Error FileCutShort() { return Fail(kBadData, "the Avro file is cut short"); }
Error TooLarge() { return Fail(kBadData, "a block is over {} bytes", ContainerReader::kMaxBlockBytes); }

const std::uint8_t* Unsigned(const char* bytes) { return reinterpret_cast<const std::uint8_t*>(bytes); }
std::uint8_t* Unsigned(char* bytes) { return reinterpret_cast<std::uint8_t*>(bytes); }

/// Snappy's blocks end in this.
std::uint32_t Checksum(std::string_view datums) {
  return std::byteswap(static_cast<std::uint32_t>(crc32_z(0, Unsigned(datums.data()), datums.size())));
}

Result<std::unique_ptr<arrow::util::Codec>> LibraryOf(Codec codec) {
  using Library = arrow::Compression;
  if (codec == Codec::kDeflate) {
    arrow::util::GZipCodecOptions options;
    options.gzip_format = arrow::util::GZipFormat::DEFLATE;
    options.compression_level = 6;
    return FromArrow(arrow::util::Codec::Create(Library::GZIP, options));
  }
  const Library::type other = codec == Codec::kZstd ? Library::ZSTD : Library::BZ2;
  return FromArrow(arrow::util::Codec::Create(codec == Codec::kSnappy ? Library::SNAPPY : other));
}

Result<ByteBuffer> DecompressSnappy(arrow::util::Codec& library, std::string_view block) {
  if (block.size() <= kChecksumSize) return FileCutShort();
  const std::string_view packed = block.substr(0, block.size() - kChecksumSize);
  // It starts with its length, as a varint that ReadLong takes for a zigzag one.
  ByteReader start(packed);
  const std::int64_t zigzag = ReadLong(start);
  const std::uint64_t size =
      (static_cast<std::uint64_t>(zigzag) << 1) ^ static_cast<std::uint64_t>(zigzag >> 63);
  if (size > ContainerReader::kMaxBlockBytes) return TooLarge();
  ByteBuffer out;
  char* at = out.Reserve(size);
  out.EndAt(at + LEVADA_TRY(FromArrow(library.Decompress(std::ssize(packed), Unsigned(packed.data()),
                                                         static_cast<std::int64_t>(size), Unsigned(at)))));
  if (Checksum(out.view()) != Load<std::uint32_t>(packed.end())) return Fail(kBadData, "a checksum is wrong");
  return out;
}

Result<ByteBuffer> Decompress(Codec codec, std::string_view block) {
  const std::unique_ptr<arrow::util::Codec> library = LEVADA_TRY(LibraryOf(codec));
  if (codec == Codec::kSnappy) return DecompressSnappy(*library, block);
  const std::shared_ptr<arrow::util::Decompressor> stream =
      LEVADA_TRY(FromArrow(library->MakeDecompressor()));
  ByteBuffer out;
  while (!stream->IsFinished()) {
    if (out.size() > ContainerReader::kMaxBlockBytes) return TooLarge();
    const std::size_t room = std::max(out.size(), block.size() * 4) + 1024;
    char* at = out.Reserve(room);
    const auto step = LEVADA_TRY(FromArrow(stream->Decompress(
        std::ssize(block), Unsigned(block.data()), static_cast<std::int64_t>(room), Unsigned(at))));
    if (step.bytes_read + step.bytes_written == 0 && !stream->IsFinished()) return FileCutShort();
    block.remove_prefix(static_cast<std::size_t>(step.bytes_read));
    out.EndAt(at + step.bytes_written);
  }
  return out;
}

}  // namespace

ContainerWriter::ContainerWriter(const Type& type, Codec codec) : codec_(codec) {
  ByteBuffer header;
  header.Append(kContainerMagic);
  WriteLong(header, 2);
  WriteBytes(header, "avro.schema");
  WriteBytes(header, PrintSchema(type));
  WriteBytes(header, "avro.codec");
  WriteBytes(header, kCodecNames.at(std::to_underlying(codec)));
  WriteLong(header, 0);
  header_ = header.view();
  marker_ = FromHex(Blob::Make(header_)->hash).value();
  header_ += marker_;
}

Result<void> ContainerWriter::AppendBlock(std::string_view datums, std::size_t count, ByteBuffer& out) const {
  ByteBuffer packed;
  if (codec_ != Codec::kNull) {
    const std::unique_ptr<arrow::util::Codec> library = LEVADA_TRY(LibraryOf(codec_));
    const std::int64_t room = library->MaxCompressedLen(std::ssize(datums), Unsigned(datums.data()));
    char* at = packed.Reserve(static_cast<std::size_t>(room));
    packed.EndAt(at + LEVADA_TRY(FromArrow(library->Compress(std::ssize(datums), Unsigned(datums.data()),
                                                             room, Unsigned(at)))));
    if (codec_ == Codec::kSnappy) packed.AppendValue(Checksum(datums));
    datums = packed.view();
  }
  WriteLong(out, static_cast<std::int64_t>(count));
  WriteBytes(out, datums);
  out.Append(marker_);
  return {};
}

Result<ByteBuffer> ContainerReader::Take(std::int64_t count) {
  const auto size = static_cast<std::size_t>(count);
  if (size > kMaxBlockBytes) return TooLarge();
  ByteBuffer bytes;
  while (bytes.size() < size) {  // In steps, so that a false size takes no memory.
    const std::size_t step = std::min(kStep, size - bytes.size());
    char* at = bytes.Reserve(step);
    if (LEVADA_TRY(input_({at, step})) < step) return FileCutShort();
    bytes.EndAt(at + step);
  }
  return bytes;
}

Result<std::optional<std::int64_t>> ContainerReader::TakeLongOrEnd() {
  std::array<char, 10> bytes{};
  for (char& byte : bytes) {
    if (LEVADA_TRY(input_({&byte, 1})) == 0) {
      if (&byte != bytes.data()) return FileCutShort();
      return std::nullopt;
    }
    if ((byte & 0x80) == 0) break;
  }
  ByteReader in({bytes.data(), bytes.size()});
  const std::int64_t value = ReadLong(in);
  if (!in.ok()) return Fail(kBadData, "the Avro file is damaged");
  return value;
}

Result<std::int64_t> ContainerReader::TakeLong() {
  const std::optional<std::int64_t> value = LEVADA_TRY(TakeLongOrEnd());
  if (!value) return FileCutShort();
  return *value;
}

ContainerReader::Input ContainerReader::InputOf(std::string_view file) {
  return [file](std::span<char> into) mutable -> Result<std::size_t> {
    const std::size_t count = file.copy(into.data(), into.size());
    file.remove_prefix(count);
    return count;
  };
}

Result<ContainerReader> ContainerReader::Open(Input input) {
  ContainerReader reader;
  reader.input_ = std::move(input);
  if (LEVADA_TRY(reader.Take(std::ssize(kContainerMagic))).view() != kContainerMagic) {
    return Fail(kBadData, "not an Avro container file");
  }
  ByteBuffer schema;
  std::string codec;
  while (const std::int64_t count = LEVADA_TRY(reader.TakeLong())) {
    if (count < 0) LEVADA_TRY(reader.TakeLong());  // Its size in bytes.
    for (std::int64_t left = count; left != 0; left += count < 0 ? 1 : -1) {
      const ByteBuffer key = LEVADA_TRY(reader.Take(LEVADA_TRY(reader.TakeLong())));
      ByteBuffer value = LEVADA_TRY(reader.Take(LEVADA_TRY(reader.TakeLong())));
      if (key.view() == "avro.codec") codec = value.view();
      if (key.view() == "avro.schema") schema.swap(value);
    }
  }
  reader.marker_ = LEVADA_TRY(reader.Take(kMarkerSize)).view();
  reader.type_ = LEVADA_TRY(ParseSchema(schema.view()).While("the file's schema"));
  const auto* known = std::ranges::find(kCodecNames, codec.empty() ? "null" : codec);
  if (known == kCodecNames.end()) return Fail(kBadData, "the Avro codec {:?} is not supported", codec);
  reader.codec_ = static_cast<Codec>(known - kCodecNames.begin());
  return reader;
}

Result<std::optional<ContainerReader::Block>> ContainerReader::Next() {
  const std::optional<std::int64_t> count = LEVADA_TRY(TakeLongOrEnd());
  if (!count) return std::nullopt;
  Block block{static_cast<std::size_t>(*count), LEVADA_TRY(Take(LEVADA_TRY(TakeLong())))};
  const bool is_marked = LEVADA_TRY(Take(kMarkerSize)).view() == marker_;
  if (is_marked && codec_ != Codec::kNull) block.datums = LEVADA_TRY(Decompress(codec_, block.datums.view()));
  if (!is_marked || block.count > block.datums.size() + kMaxEmptyDatums) {
    return Fail(kBadData, "the Avro file is damaged");
  }
  return block;
}

Result<std::vector<std::string>> ReadDocuments(std::string_view file) {
  ContainerReader reader = LEVADA_TRY(ContainerReader::Open(ContainerReader::InputOf(file)));
  const Resolution plan = LEVADA_TRY(Resolution::Make(*reader.type(), *reader.type(), ExtraFields::kRefuse));
  std::vector<std::string> documents;
  while (const std::optional<ContainerReader::Block> block = LEVADA_TRY(reader.Next())) {
    ByteReader in(block->datums.view());
    for (std::size_t i = 0; i < block->count; ++i) {
      ByteBuffer document;
      LEVADA_TRY(plan.ToDocument(in, document));
      documents.emplace_back(document.view());
    }
    if (!in.empty()) return Fail(kBadData, "a block is longer than its records");
  }
  return documents;
}

Result<std::string> WriteDocuments(const Type& type, std::span<const std::string> documents) {
  ByteBuffer datums;
  for (const std::string& document : documents) LEVADA_TRY(DocumentToDatum(type, document, datums));
  const ContainerWriter writer(type);
  ByteBuffer file;
  file.Append(writer.header());
  if (!documents.empty()) LEVADA_TRY(writer.AppendBlock(datums.view(), documents.size(), file));
  return std::string(file.view());
}

}  // namespace levada::avro
