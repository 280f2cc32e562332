#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "base/byte_reader.h"
#include "base/result.h"

namespace arrow::io {
class OutputStream;
class RandomAccessFile;
}  // namespace arrow::io

/// The framing of a log file, which is blocks end to end.
namespace levada::hudi {

enum class BlockType : std::uint8_t { kCommand = 0, kDelete = 1, kBroken = 2, kAvro = 3, kParquet = 5 };

/// The version with which the content of an Avro block or a delete block starts.
inline constexpr std::uint32_t kContentVersion = 3;

/// What a block's header says.
struct LogBlock {
  BlockType type = BlockType::kBroken;  ///< A crash leaves a block broken, and perhaps with no time.
  std::int64_t offset = 0;
  std::int64_t content_offset = 0;
  std::int64_t content_bytes = 0;
  std::string time;
  std::string undone;  ///< The time whose blocks a command rolls back.
  std::string schema;
  bool is_partial = false;  ///< Its records leave the columns that they lack as they are.
  bool is_digest = false;   ///< Log compaction made it of other blocks, which are still there.
};

Result<std::vector<LogBlock>> ListBlocks(arrow::io::RandomAccessFile& file);

/// Writes a block of data or of deletions.
Result<void> WriteBlock(arrow::io::OutputStream& out, BlockType type, std::string_view time,
                        std::string_view schema, std::string_view content);

/// A log file that rolls back the blocks of the `undone` times in the logs before it.
std::string RollbackLog(std::string_view time, std::span<const std::string> undone);

/// The content of an Avro block that holds `datums`.
std::string AvroBlockContent(std::span<const std::string> datums);

// Numbers in a log are big-endian.
void Put32(ByteBuffer& out, std::size_t value);
std::uint32_t Get32(ByteReader& in);

}  // namespace levada::hudi
