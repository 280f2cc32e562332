#include "formats/records/plain_text.h"

namespace levada {
namespace {

using enum ValueType;

bool IsText(const Column& column) {
  return column.is_body || column.type == kText || column.type == kSet || column.type == kJson;
}

}  // namespace

PlainText::PlainText(const TableRows& rows, std::size_t column, const TimeZone& zone, Bytes bytes)
    : column_(&rows.schema->columns[column]),
      view_(ColumnView::Of(rows, column)),
      is_stored_as_shown_(IsText(*column_) || (bytes == Bytes::kRaw && FixedWidth(*column_) == 0)),
      writer_(*column_, zone) {}

std::optional<std::string_view> PlainText::Format(std::size_t image) {
  json_.Truncate(0);
  char* at = json_.Reserve(writer_.room());
  if (!view_.HasValue(image)) {
    const Note note = view_.NoteAt(image);
    if (!note.is_invalid_date()) return std::nullopt;
    json_.EndAt(writer_.WriteNote(at, note));
  } else if (column_->type == kEnum) {
    const auto ordinal = view_.ValueAt<std::uint16_t>(image);
    return ordinal == 0 ? std::string_view("") : column_->labels[ordinal - 1];
  } else {
    json_.EndAt(writer_.Write(json_, at, view_, image));
  }
  // Neither a time nor base64 holds anything that JSON escapes.
  const std::string_view text = json_.view();
  return text.starts_with('"') ? text.substr(1, text.size() - 2) : text;
}

}  // namespace levada
