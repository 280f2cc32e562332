#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "connectors/folders/file_readers.h"
#include "formats/decode/csv_escapes.h"

namespace levada::folders {

/// Finds the records of a JSON or CSV file, as UTF-8 and less empty rows. Their places are line numbers.
/// JSON may be an object a line, objects over many lines, or an array of objects.
class TextSplitter {
 public:
  struct Chunk {
    ByteBuffer text;
    std::vector<decode::RawRecord> records;  ///< Some, with views of `text`.
  };

  static constexpr std::size_t kLongestRecord = 64 << 20;

  static Result<TextSplitter> Open(const FileJob& job, FileKind kind);

  /// Nothing at the end of the file.
  Result<std::optional<Chunk>> Next();

  /// For CSV.
  [[nodiscard]] char delimiter() const { return delimiter_; }
  [[nodiscard]] bool has_title() const { return has_title_; }

 private:
  enum class Syntax : std::uint8_t { kCsv, kLines, kValues, kArray, kAfterArray };

  Result<void> ReadMore();
  Result<void> ReadText();
  Result<void> Recognize(const FileJob& job, FileKind kind);
  Result<void> RecognizeCsv(const FileJob& job);
  [[nodiscard]] std::string_view rest() const { return text_.view().substr(start_); }
  void Pass(std::size_t count);

  /// Each takes a record from the text at hand, or nothing if that has no whole one.
  std::optional<decode::RawRecord> TakeLine();
  std::optional<decode::RawRecord> TakeValue();

  std::shared_ptr<arrow::io::InputStream> stream_;
  lines::Encoding encoding_;
  std::optional<decode::BackslashEscapes> escapes_;
  ByteBuffer raw_;  ///< Not yet turned into UTF-8.
  ByteBuffer text_;
  std::size_t start_ = 0;
  bool is_first_read_ = true;
  bool at_end_ = false;
  std::uint64_t line_ = 1;
  Syntax syntax_ = Syntax::kLines;
  char newline_ = '\n';
  char delimiter_ = ',';
  bool skips_totals_ = false;
  bool has_title_ = false;  ///< Some text above the header was taken for one.
};

}  // namespace levada::folders
