#include "model/table_rows.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include "base/byte_buffer.h"
#include "model/column_view.h"

namespace levada {

std::size_t TableRows::size() const { return images ? static_cast<std::size_t>(images->num_rows()) : 0; }

ColumnView ColumnView::Of(const TableRows& rows, std::size_t column) {
  const arrow::ArrayData& array = *rows.images->column_data()[column];
  const std::size_t width = FixedWidth(rows.schema->columns[column]);

  ColumnView view;
  view.first_bit = static_cast<std::size_t>(array.offset);
  if (array.MayHaveNulls()) view.validity = array.buffers[0]->data();
  view.values = array.GetValues<char>(1, array.offset * static_cast<std::int64_t>(width == 0 ? 4 : width));
  if (const arrow::Buffer* bytes = width == 0 ? array.buffers[2].get() : nullptr) {
    view.bytes = static_cast<std::string_view>(*bytes);
    view.padded = static_cast<std::size_t>(bytes->capacity() - bytes->size()) >= ByteBuffer::kPadding;
  }
  if (!rows.notes.empty() && rows.notes[column]) view.notes = rows.notes[column]->data();
  return view;
}

}  // namespace levada
