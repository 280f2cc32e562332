#include "connectors/hudi/format/log_block.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "connectors/hudi/store/arrow_calls.h"

namespace levada::hudi {
namespace {

constexpr std::string_view kMagic = "#HUDI#";
constexpr std::int64_t kLeadBytes = 14;  ///< The magic, and the length of the rest of the block.
constexpr std::int64_t kTailBytes = 12;  ///< An empty footer, and the length of all before it.
constexpr std::int64_t kUsualHeadBytes = 64 << 10;
constexpr std::uint32_t kFormatVersion = 1;

enum Header : std::uint8_t {
  kInstant = 0,
  kTarget = 1,
  kSchema = 2,
  kCommand = 3,
  kCompacted = 4,
  kPartial = 7
};
using Headers = std::initializer_list<std::pair<Header, std::string_view>>;

void Put64(ByteBuffer& out, std::size_t value) { out.AppendValue(std::byteswap(std::uint64_t{value})); }
std::int64_t Get64(ByteReader& in) { return static_cast<std::int64_t>(std::byteswap(in.U64())); }

/// What comes before and after the content.
std::pair<ByteBuffer, ByteBuffer> Frame(BlockType type, Headers headers, std::size_t content_bytes) {
  ByteBuffer head;
  Put32(head, kFormatVersion);
  Put32(head, static_cast<std::size_t>(type));
  Put32(head, headers.size());
  for (const auto& [key, value] : headers) {
    Put32(head, key);
    Put32(head, value.size());
    head.Append(value);
  }
  Put64(head, content_bytes);

  const std::size_t length = head.size() + content_bytes + kTailBytes;
  ByteBuffer lead;
  lead.Append(kMagic);
  Put64(lead, length);
  lead.Append(head.view());
  ByteBuffer tail;
  Put32(tail, 0);
  Put64(tail, kMagic.size() + length);
  return {std::move(lead), std::move(tail)};
}

/// Fills in `block` from the bytes at its start, and returns its size. 0 if they end within its header.
std::int64_t ParseHead(std::string_view bytes, LogBlock& block) {
  ByteReader in(bytes);
  if (in.Bytes(kMagic.size()) != kMagic) return 0;
  const std::int64_t length = Get64(in);
  if (Get32(in) != kFormatVersion) return 0;
  block.type = static_cast<BlockType>(std::min<std::uint32_t>(Get32(in), UINT8_MAX));
  for (std::uint32_t entries = Get32(in); entries > 0 && in.ok(); --entries) {
    const std::uint32_t key = Get32(in);
    const std::string_view value = in.Bytes(Get32(in));
    if (key == kInstant) block.time = value;
    if (key == kTarget) block.undone = value;
    if (key == kSchema) block.schema = value;
    if (key == kCompacted) block.is_digest = true;
    if (key == kPartial) block.is_partial = value == "true";
  }
  block.content_bytes = Get64(in);
  const auto head_bytes = std::ssize(bytes) - std::ssize(in.rest());
  block.content_offset = block.offset + head_bytes;
  const bool is_sound = in.ok() && length > 0 && length < INT64_MAX / 2 && block.content_bytes >= 0 &&
                        block.content_bytes <= kLeadBytes + length - head_bytes - kTailBytes;
  return is_sound ? kLeadBytes + length : 0;
}

/// Returns where the next block starts.
Result<std::int64_t> ReadHead(arrow::io::RandomAccessFile& file, std::int64_t file_bytes, LogBlock& block) {
  const std::int64_t left = file_bytes - block.offset;
  auto bytes = LEVADA_TRY_ARROW(file.ReadAt(block.offset, std::min(left, kUsualHeadBytes)));
  std::int64_t size = ParseHead(std::string_view(*bytes), block);
  if (size == 0) {
    bytes = LEVADA_TRY_ARROW(file.ReadAt(block.offset, left));
    size = ParseHead(std::string_view(*bytes), block);
  }
  if (size > 0 && size <= left) {
    const auto tail = size <= bytes->size() ? arrow::SliceBuffer(bytes, size - 8, 8)
                                            : LEVADA_TRY_ARROW(file.ReadAt(block.offset + size - 8, 8));
    ByteReader in{std::string_view(*tail)};
    if (Get64(in) == size - 8) return block.offset + size;
  }
  // Hudi goes on appending after a block that a crash cut short.
  block.type = BlockType::kBroken;
  bytes = LEVADA_TRY_ARROW(file.ReadAt(block.offset, left));
  return block.offset + std::min<std::size_t>(std::string_view(*bytes).find(kMagic, 1), left);
}

}  // namespace

void Put32(ByteBuffer& out, std::size_t value) {
  out.AppendValue(std::byteswap(static_cast<std::uint32_t>(value)));
}

std::uint32_t Get32(ByteReader& in) { return std::byteswap(in.U32()); }

Result<std::vector<LogBlock>> ListBlocks(arrow::io::RandomAccessFile& file) {
  const std::int64_t size = LEVADA_TRY_ARROW(file.GetSize());
  std::vector<LogBlock> blocks;
  for (std::int64_t offset = 0; offset < size;) {
    blocks.push_back({.offset = offset});
    offset = LEVADA_TRY(ReadHead(file, size, blocks.back()));
  }
  return blocks;
}

Result<void> WriteBlock(arrow::io::OutputStream& out, BlockType type, std::string_view time,
                        std::string_view schema, std::string_view content) {
  const auto [lead, tail] = Frame(type, {{kInstant, time}, {kSchema, schema}}, content.size());
  for (const std::string_view part : {lead.view(), content, tail.view()}) LEVADA_TRY_ARROW(out.Write(part));
  return {};
}

std::string RollbackLog(std::string_view time, std::span<const std::string> undone) {
  std::string log;
  for (const std::string& target : undone) {
    const auto [lead, tail] =
        Frame(BlockType::kCommand, {{kInstant, time}, {kTarget, target}, {kCommand, "0"}}, 0);
    log.append(lead.view()).append(tail.view());
  }
  return log;
}

std::string AvroBlockContent(std::span<const std::string> datums) {
  ByteBuffer content;
  Put32(content, kContentVersion);
  Put32(content, datums.size());
  for (const std::string& datum : datums) {
    Put32(content, datum.size());
    content.Append(datum);
  }
  return std::string(content.view());
}

}  // namespace levada::hudi
