#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "formats/decode/batch_builder.h"
#include "formats/decode/inference.h"
#include "formats/decode/shapes.h"
#include "formats/lines/encoding.h"

namespace arrow::io {
class InputStream;
class RandomAccessFile;
}  // namespace arrow::io

namespace levada::folders {

/// The first five are in the order of the option `format`.
enum class FileKind : std::uint8_t { kUnknown, kCsv, kAvro, kParquet, kOrc, kJson };

/// In lower case, less the extension of a compression.
std::string UnpackedName(std::string_view path);

/// By its extension, which may stand before that of a compression.
FileKind KindByName(std::string_view path);

/// What becomes of a CSV row that looks as if it were only there for the eye.
enum class Aside : std::uint8_t { kStop, kSkip, kKeep };

struct TextOptions {
  lines::Encoding encoding;
  char delimiter = '\0';  ///< If 0, it is guessed.
  bool has_header = true;
  bool has_decimal_comma = false;
  bool has_backslashes = false;
  bool has_spark_names = false;  ///< Columns that nothing names are _c0, _c1 and so on.
  std::string null_text;
  Aside units_row = Aside::kStop;
  Aside totals = Aside::kStop;
  std::optional<std::uint64_t> skipped_lines;  ///< If none, a title is told from the header by its looks.
};

/// What the files of one source share.
struct ReadContext {
  decode::Settings settings;
  TableName table;
  TextOptions text;
  decode::InferredTypes inferred;
  decode::Shapes shapes;
  std::shared_ptr<decode::Decoder> changes;  ///< For JSON that holds changes.
  std::stop_token stop;
};

/// Consecutive records of a file: read, but not yet decoded.
struct Portion {
  std::move_only_function<Result<void>(decode::BatchBuilder&)> fill;  ///< Owns all that it uses.
  std::uint64_t end = 0;                                              ///< The file's records up to its last.
  std::size_t records = 0;
  std::size_t columns = 0;
  std::size_t bytes = 0;
};

/// One file to read.
struct FileJob {
  ReadContext& context;
  std::shared_ptr<arrow::io::RandomAccessFile> file;
  decode::RawRecords origin;  ///< With no records.
  std::uint64_t skip = 0;     ///< The records that an earlier run delivered.
  std::function<Result<void>(Portion)> emit;
};

/// Fails with kBadData if the file as a whole is damaged, or does not suit the schema.
Result<void> ReadRecords(FileKind kind, const FileJob& job);

Result<void> ReadJson(const FileJob& job);
Result<void> ReadCsv(const FileJob& job);
Result<void> ReadAvro(const FileJob& job);
Result<void> ReadParquet(const FileJob& job);
Result<void> ReadOrc(const FileJob& job);

/// The file from its start, decompressed if its first bytes say so.
Result<std::shared_ptr<arrow::io::InputStream>> OpenStream(const FileJob& job);

}  // namespace levada::folders
