#include "connectors/folders/file_readers.h"

#include <arrow/buffer.h>
#include <arrow/io/buffered.h>
#include <arrow/io/compressed.h>
#include <arrow/memory_pool.h>
#include <arrow/util/compression.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"
#include "formats/avro/arrow_status.h"
#include "formats/avro/container.h"
#include "formats/avro/row_reader.h"

namespace levada::folders {
namespace {

using avro::FromArrow;

/// In S3 each read is a request.
constexpr std::int64_t kReadBytes = 4 << 20;

/// Avro's blocks are often a few kilobytes.
constexpr std::size_t kPortionBytes = 256 << 10;

struct Extension {
  std::string_view text;
  FileKind kind;
};

constexpr auto kExtensions = std::to_array<Extension>({{".json", FileKind::kJson},
                                                       {".jsonl", FileKind::kJson},
                                                       {".ndjson", FileKind::kJson},
                                                       {".csv", FileKind::kCsv},
                                                       {".tsv", FileKind::kCsv},
                                                       {".avro", FileKind::kAvro},
                                                       {".parquet", FileKind::kParquet},
                                                       {".orc", FileKind::kOrc}});

struct Packing {
  std::string_view extension;
  std::string_view magic;
  arrow::Compression::type codec;
};

constexpr auto kPackings =
    std::to_array<Packing>({{".gz", "\x1F\x8B", arrow::Compression::GZIP},
                            {".zst", "\x28\xB5\x2F\xFD", arrow::Compression::ZSTD},
                            {".lz4", "\x04\x22\x4D\x18", arrow::Compression::LZ4_FRAME},
                            {".bz2", "BZh", arrow::Compression::BZ2}});

struct AvroPlan {
  decode::RawRecords origin;
  avro::RowReader reader;
  SchemaPtr schema;
};

/// A datum that does not decode hides where the next one starts, unless the writer's own schema can skip it.
Result<void> DecodeBlock(const AvroPlan& plan, const avro::Type& writer,
                         const avro::ContainerReader::Block& block, std::uint64_t first,
                         decode::BatchBuilder& batch) {
  RowsBuilder& rows = batch.RowsOf(plan.schema, block.count);
  ByteReader in(block.datums.view());
  for (std::uint64_t place = first; place < first + block.count; ++place) {
    const ByteReader start = in;
    Result<void> read = plan.reader.Read(in, rows);
    if (read) {
      batch.KeepRecord(plan.origin, place);
      continue;
    }
    in = start;
    if (!avro::SkipDatum(writer, in)) {
      const std::uint64_t after = first + block.count - place - 1;
      Error error = std::move(read).error().While("with the {} after it in its block", after);
      return batch.TurnAway(plan.origin, {.value = start.rest(), .place = place}, std::move(error));
    }
    const std::string_view datum = start.rest().substr(0, start.rest().size() - in.rest().size());
    LEVADA_TRY(batch.TurnAway(plan.origin, {.value = datum, .place = place}, std::move(read).error()));
  }
  if (in.empty()) return {};
  return batch.TurnAway(plan.origin, {.value = in.rest(), .place = first + block.count},
                        Fail(ErrorKind::kBadData, "a block is longer than its records"));
}

}  // namespace

std::string UnpackedName(std::string_view path) {
  std::string name = AsciiLower(path);
  for (const Packing& packing : kPackings) {
    if (name.ends_with(packing.extension)) name.resize(name.size() - packing.extension.size());
  }
  return name;
}

FileKind KindByName(std::string_view path) {
  const std::string name = UnpackedName(path);
  for (const Extension& extension : kExtensions) {
    if (name.ends_with(extension.text)) return extension.kind;
  }
  return FileKind::kUnknown;
}

Result<std::shared_ptr<arrow::io::InputStream>> OpenStream(const FileJob& job) {
  const std::int64_t size = LEVADA_TRY(FromArrow(job.file->GetSize()));
  const auto whole = LEVADA_TRY(FromArrow(arrow::io::RandomAccessFile::GetStream(job.file, 0, size)));
  auto buffered = LEVADA_TRY(FromArrow(arrow::io::BufferedInputStream::Create(
      std::min(kReadBytes, size + 8), arrow::default_memory_pool(), whole)));
  const std::string_view head = LEVADA_TRY(FromArrow(buffered->Peek(4)));
  for (const Packing& packing : kPackings) {
    // Text may well start with bzip2's letters.
    const bool is_named = packing.extension != ".bz2" || AsciiLower(*job.origin.origin.log).ends_with(".bz2");
    if (!head.starts_with(packing.magic) || !is_named) continue;
    // The stream takes a decompressor of its own, and does not keep the codec.
    const auto codec = LEVADA_TRY(FromArrow(arrow::util::Codec::Create(packing.codec)));
    return LEVADA_TRY(FromArrow(arrow::io::CompressedInputStream::Make(codec.get(), buffered)));
  }
  return buffered;
}

Result<void> ReadAvro(const FileJob& job) {
  using Block = avro::ContainerReader::Block;
  const std::shared_ptr<arrow::io::InputStream> stream = LEVADA_TRY(OpenStream(job));
  auto container = LEVADA_TRY(avro::ContainerReader::Open([&](std::span<char> into) -> Result<std::size_t> {
    return LEVADA_TRY(FromArrow(stream->Read(std::ssize(into), into.data())));
  }));
  const decode::Settings& settings = job.context.settings;
  const avro::TypePtr& wanted = settings.schema ? settings.schema : container.type();
  avro::RowReader reader = LEVADA_TRY(avro::RowReader::Make(container.type(), wanted, settings.extra));
  const auto plan = std::make_shared<const AvroPlan>(job.origin, std::move(reader),
                                                     job.context.shapes.Of(job.origin.table, wanted));

  std::uint64_t count = 0;
  std::vector<Block> blocks;
  Portion portion;
  const auto flush = [&]() -> Result<void> {
    if (blocks.empty()) return {};
    portion.end = count;
    portion.columns = wanted->fields.size();
    portion.fill = [plan, writer = container.type(), first = count - portion.records + 1,
                    taken = std::exchange(blocks, {})](decode::BatchBuilder& batch) mutable -> Result<void> {
      for (const Block& block : taken) {
        LEVADA_TRY(DecodeBlock(*plan, *writer, block, std::exchange(first, first + block.count), batch));
      }
      return {};
    };
    return job.emit(std::exchange(portion, {}));
  };
  while (true) {
    Result<std::optional<Block>> next = container.Next();
    if (!next || !*next) {
      LEVADA_TRY(flush());
      return next ? Result<void>() : std::move(next).error();
    }
    Block& block = **next;
    count += block.count;
    if (count <= job.skip) continue;  // Portions end where blocks do.
    portion.records += block.count;
    portion.bytes += block.datums.size();
    blocks.push_back(std::move(block));
    if (portion.bytes + portion.records >= kPortionBytes) LEVADA_TRY(flush());
  }
}

Result<void> ReadRecords(FileKind kind, const FileJob& job) {
  switch (kind) {
    case FileKind::kJson:
      return ReadJson(job);
    case FileKind::kCsv:
      return ReadCsv(job);
    case FileKind::kAvro:
      return ReadAvro(job);
    case FileKind::kParquet:
      return ReadParquet(job);
    case FileKind::kOrc:
      return ReadOrc(job);
    case FileKind::kUnknown:
      break;
  }
  return Fail(ErrorKind::kConfig, "the name of {} does not say what it holds", *job.origin.origin.log);
}

}  // namespace levada::folders
