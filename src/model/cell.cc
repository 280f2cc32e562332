#include "model/cell.h"

#include <arrow/record_batch.h>

#include <utility>

#include "base/result.h"
#include "model/column_view.h"
#include "model/rows_builder.h"

namespace levada {

Cell CellAt(const TableRows& rows, std::size_t image, std::size_t column) {
  const ColumnView view = ColumnView::Of(rows, column);
  if (!view.HasValue(image)) return view.NoteAt(image);
  const std::size_t width = FixedWidth(rows.schema->columns[column]);
  return width == 0 ? view.BytesAt(image) : std::string_view(view.values + (image * width), width);
}

TableRows RowsFromCells(SchemaPtr schema, std::span<const Cell> cells) {
  const std::size_t width = schema->columns.size();
  LEVADA_CHECK(width > 0 && cells.size() % width == 0);
  RowsBuilder builder(std::move(schema), cells.size() / width);
  for (auto cell = cells.begin(); cell != cells.end();) {
    const std::size_t image = builder.AddImage();
    for (ColumnBuilder& column : builder.columns()) {
      if (const Note* note = std::get_if<Note>(&*cell)) {
        column.SetNote(image, *note);
      } else {
        column.SetBytes(image, std::get<std::string_view>(*cell));
      }
      ++cell;
    }
  }
  return std::move(builder).Finish();
}

TableRows SelectColumns(const TableRows& rows, std::span<const std::size_t> columns, SchemaPtr schema) {
  LEVADA_CHECK(columns.size() == schema->columns.size());
  TableRows selected;
  arrow::ArrayDataVector arrays;
  arrays.reserve(columns.size());
  for (const std::size_t column : columns) {
    arrays.push_back(rows.images->column_data()[column]);
    if (!rows.notes.empty()) selected.notes.push_back(rows.notes[column]);
  }
  selected.images =
      arrow::RecordBatch::Make(schema->arrow_schema, rows.images->num_rows(), std::move(arrays));
  selected.schema = std::move(schema);
  return selected;
}

}  // namespace levada
