#include "formats/row_writer.h"

#include <utility>

namespace levada {
namespace {

/// Writes a key, with `separator` in place of its comma, and leaves room for the value.
char* WriteKey(ByteBuffer& out, char* at, const RowPlan::Field& field, char& separator) {
  char* start = MakeRoom(out, at, field.room);
  at = field.key.Put(start);
  *start = std::exchange(separator, ',');
  return at;
}

char* EndObject(ByteBuffer& out, char* at, char separator) {
  at = MakeRoom(out, at, 2);
  if (separator == '{') *at++ = '{';
  return Put(at, "}");
}

}  // namespace

RowPlan::RowPlan(const TableSchema& schema, const TimeZone& zone) {
  fields.reserve(schema.columns.size());
  for (const Column& column : schema.columns) {
    Snippet key("," + QuoteJson(column.name) + ":");
    ValueWriter value(column, zone);
    const std::size_t room = key.size() + value.room();
    fields.emplace_back(std::move(key), std::move(value), room, FixedWidth(column));
  }
}

RowWriter::RowWriter(const RowPlan& plan, const TableRows& rows) : plan_(&plan) {
  columns_.reserve(plan.fields.size());
  for (std::size_t i = 0; i < plan.fields.size(); ++i) {
    ColumnView& column = columns_.emplace_back(ColumnView::Of(rows, i));
    if (column.padded || FixedWidth(rows.schema->columns[i]) != 0) continue;
    ByteBuffer& copy = padded_copies_.emplace_back();
    copy.Reserve(column.bytes.size());
    copy.Append(column.bytes);
    column.bytes = copy.view();
  }
}

[[gnu::flatten]] char* RowWriter::WriteImage(ByteBuffer& out, char* at, std::size_t image) const {
  char separator = '{';
  const ColumnView* column = columns_.data();
  for (const RowPlan::Field& field : plan_->fields) {
    if (column->HasValue(image)) [[likely]] {
      at = field.value.Write(out, WriteKey(out, at, field, separator), *column, image);
    } else if (const Note note = column->NoteAt(image); !note.is_absent()) {
      at = field.value.WriteNote(WriteKey(out, at, field, separator), note);
    }
    ++column;
  }
  return EndObject(out, at, separator);
}

char* RowWriter::WriteColumns(ByteBuffer& out, char* at, std::span<const std::size_t> columns,
                              std::size_t image, std::size_t fallback) const {
  char separator = '{';
  for (const std::size_t index : columns) {
    const RowPlan::Field& field = plan_->fields[index];
    const ColumnView& column = columns_[index];
    const std::size_t from = column.NoteAt(image).is_absent() ? fallback : image;
    if (column.HasValue(from)) {
      at = field.value.Write(out, WriteKey(out, at, field, separator), column, from);
    } else if (const Note note = column.NoteAt(from); !note.is_absent()) {
      at = field.value.WriteNote(WriteKey(out, at, field, separator), note);
    }
  }
  return EndObject(out, at, separator);
}

bool RowWriter::Changed(std::size_t column, std::size_t before, std::size_t after) const {
  const ColumnView& view = columns_[column];
  if (!view.HasValue(after)) {
    const Note note = view.NoteAt(after);
    return !note.is_absent() && (view.HasValue(before) || view.NoteAt(before) != note);
  }
  if (!view.HasValue(before)) return true;
  const std::size_t width = plan_->fields[column].width;
  if (width == 0) return view.BytesAt(before) != view.BytesAt(after);
  return std::memcmp(view.values + (before * width), view.values + (after * width), width) != 0;
}

char* RowWriter::WriteNulls(ByteBuffer& out, char* at) const {
  char separator = '{';
  for (const RowPlan::Field& field : plan_->fields) {
    at = field.value.WriteNote(WriteKey(out, at, field, separator), Note());
  }
  return EndObject(out, at, separator);
}

}  // namespace levada
