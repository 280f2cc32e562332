#include "connectors/folders/text_splitter.h"

#include <arrow/io/interfaces.h>

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "formats/avro/arrow_status.h"
#include "formats/decode/csv.h"
#include "formats/decode/csv_cells.h"
#include "formats/decode/csv_start.h"

namespace levada::folders {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::size_t kChunkBytes = 256 << 10;
constexpr std::string_view kBlanks = " \t\r\n";

/// Where the JSON value at the start of `text` ends, going only by its quotes and brackets.
std::size_t EndOfValue(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      i += c == '\\' ? 1 : 0;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (depth == 0 && i > 0 && (c == ',' || c == ']' || c == '\n')) {
      return i;
    } else if ((c == '}' || c == ']') && --depth <= 0) {
      return i + 1;
    }
  }
  return kNone;
}

}  // namespace

Result<TextSplitter> TextSplitter::Open(const FileJob& job, FileKind kind) {
  TextSplitter splitter;
  splitter.stream_ = LEVADA_TRY(OpenStream(job));
  splitter.encoding_ = job.context.text.encoding;
  if (kind == FileKind::kCsv && job.context.text.has_backslashes)
    splitter.escapes_.emplace(job.context.text.delimiter);
  LEVADA_TRY(splitter.Recognize(job, kind));
  return splitter;
}

Result<void> TextSplitter::ReadMore() {
  const std::size_t before = text_.size();
  LEVADA_TRY(ReadText());
  if (!escapes_) return {};
  const std::string fresh(text_.view().substr(before));
  text_.Truncate(before);
  escapes_->Rewrite(fresh, text_);
  return {};
}

Result<void> TextSplitter::ReadText() {
  const std::size_t held = raw_.size() + rest().size();
  if (held > kLongestRecord) {
    return Fail(ErrorKind::kBadData, "line {}: a record is longer than {} MiB", line_, kLongestRecord >> 20);
  }
  const std::size_t wanted = std::max(kChunkBytes, held);  // So a long record is scanned only a few times.
  const bool converts = is_first_read_ || !encoding_.name.empty();
  ByteBuffer& into = converts ? raw_ : text_;
  char* at = into.Reserve(wanted);
  const std::int64_t count =
      LEVADA_TRY(avro::FromArrow(stream_->Read(static_cast<std::int64_t>(wanted), at)));
  into.EndAt(at + count);
  at_end_ = count == 0;
  if (!converts) return {};

  std::string_view bytes = raw_.view();
  if (std::exchange(is_first_read_, false)) {
    encoding_ = lines::Encoding(encoding_.OrMarkedIn(bytes));
    if (bytes.starts_with(encoding_.mark)) bytes.remove_prefix(encoding_.mark.size());
  }
  const std::size_t whole = at_end_ || encoding_.name.empty() ? bytes.size() : encoding_.EndOfLastLine(bytes);
  if (!lines::Transcoder(encoding_).Append(bytes.substr(0, whole), text_)) {
    return Fail(ErrorKind::kBadData, "line {}: the text is not {}",
                line_ + std::ranges::count(rest(), newline_), encoding_.name);
  }
  ByteBuffer tail;
  tail.Append(bytes.substr(whole));
  raw_.swap(tail);
  return {};
}

Result<void> TextSplitter::Recognize(const FileJob& job, FileKind kind) {
  while (!at_end_ && TrimSpace(rest()).size() < kChunkBytes / 2) LEVADA_TRY(ReadMore());
  if (rest().substr(0, rest().find_first_of("\r\n")).contains('\0')) {
    return Fail(ErrorKind::kBadData, "it is not text in UTF-8").Hint("if it is UTF-16, set charset=utf-16le");
  }
  const std::string_view text = rest().substr(std::min(rest().find_first_not_of(kBlanks), rest().size()));
  const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
  const std::string_view after = text.substr(end);
  const std::string_view line_end = after.substr(0, after.find_first_not_of("\r\n"));
  if (!line_end.empty() && !line_end.contains('\n')) newline_ = '\r';
  const std::string_view first = TrimSpace(text.substr(0, end));
  const std::size_t blanks = rest().size() - text.size();

  if (kind == FileKind::kCsv) return RecognizeCsv(job);
  if (first.starts_with('[')) {
    syntax_ = Syntax::kArray;
    Pass(blanks + 1);
  } else if (EndOfValue(first) == kNone && !TrimSpace(after).starts_with('{')) {
    syntax_ = Syntax::kValues;  // Unlike a damaged line among others, this one goes on.
  }
  return {};
}

Result<void> TextSplitter::RecognizeCsv(const FileJob& job) {
  const TextOptions& options = job.context.text;
  const auto first_line = [this] {
    const std::string_view text = rest().substr(std::min(rest().find_first_not_of(" \r\n"), rest().size()));
    return text.substr(0, text.find_first_of("\r\n"));
  };
  syntax_ = Syntax::kCsv;
  delimiter_ = options.delimiter;
  skips_totals_ = options.totals == Aside::kSkip;
  while (line_ <= options.skipped_lines.value_or(0) && !(at_end_ && rest().empty())) {
    const std::size_t end = rest().find(newline_);
    Pass(end == kNone ? rest().size() : end + 1);
    while (!at_end_ && !rest().contains(newline_)) LEVADA_TRY(ReadMore());
  }
  if (const std::string_view hint = first_line(); hint.size() == 5 && hint.starts_with("sep=")) {
    if (delimiter_ == '\0') delimiter_ = hint.back();  // Excel's way to say it.
    Pass(static_cast<std::size_t>(hint.end() - rest().begin()));
  }
  const bool is_tsv = UnpackedName(*job.origin.origin.log).ends_with(".tsv");
  if (delimiter_ == '\0' && is_tsv && rest().contains('\t')) delimiter_ = '\t';
  if (options.has_header && !options.skipped_lines) {
    const std::size_t above = LEVADA_TRY(decode::FindCsvHeader(rest(), delimiter_, newline_));
    has_title_ = rest().substr(0, above).find_first_not_of(" \t\r\n,;|") != kNone;
    Pass(above);
  }
  if (delimiter_ == '\0') delimiter_ = decode::GuessDelimiter(first_line());
  return {};
}

void TextSplitter::Pass(std::size_t count) {
  line_ += static_cast<std::uint64_t>(std::ranges::count(rest().substr(0, count), newline_));
  start_ += count;
}

std::optional<decode::RawRecord> TextSplitter::TakeLine() {
  while (!rest().empty()) {
    const std::string_view text = rest();
    const std::size_t line_end = text.find(newline_);
    const std::size_t end =
        syntax_ == Syntax::kCsv ? decode::EndOfCsvRow(text, delimiter_, newline_) : line_end;
    if (end == kNone && !at_end_) break;
    std::string_view row = text.substr(0, end);
    const std::uint64_t line = line_;
    if (end == line_end && end != kNone) {
      start_ += end + 1;
      ++line_;
    } else {
      Pass(std::min(row.size() + 1, text.size()));
    }
    while (row.ends_with('\r')) row.remove_suffix(1);
    // The last is DOS's mark of a file's end.
    const bool is_blank = row.find_first_not_of(" \t\x1A") == kNone;
    if (skips_totals_ && decode::IsTotalsRow(row, delimiter_)) continue;
    if (!is_blank && (syntax_ != Syntax::kCsv || !decode::IsEmptyCsvRow(row, delimiter_)))
      return decode::RawRecord{.value = row, .place = line};
  }
  return std::nullopt;
}

std::optional<decode::RawRecord> TextSplitter::TakeValue() {
  while (true) {
    Pass(std::min(rest().find_first_not_of(" \t\r\n,"), rest().size()));
    const bool opens = syntax_ == Syntax::kAfterArray && rest().starts_with('[');
    if (!opens && (syntax_ != Syntax::kArray || !rest().starts_with(']'))) break;
    syntax_ = opens ? Syntax::kArray : Syntax::kAfterArray;
    Pass(1);
  }
  const std::size_t end = EndOfValue(rest());
  if (rest().empty() || (end == kNone && !at_end_)) return std::nullopt;
  const decode::RawRecord record{.value = rest().substr(0, end), .place = line_};
  Pass(record.value->size());
  return record;
}

Result<std::optional<TextSplitter::Chunk>> TextSplitter::Next() {
  Chunk chunk;
  while (true) {
    while (const auto record = syntax_ <= Syntax::kLines ? TakeLine() : TakeValue())
      chunk.records.push_back(*record);
    ByteBuffer unread;
    unread.Append(rest());
    chunk.text = std::exchange(text_, std::move(unread));
    start_ = 0;
    if (!chunk.records.empty()) return chunk;
    if (at_end_ && syntax_ == Syntax::kArray) return Fail(ErrorKind::kBadData, "its JSON array is cut short");
    if (at_end_) return std::nullopt;
    LEVADA_TRY(ReadMore());
  }
}

}  // namespace levada::folders
