#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/byte_buffer.h"
#include "formats/snippet.h"
#include "formats/time_zone.h"
#include "formats/value_writer.h"
#include "model/column_view.h"

namespace levada {

/// How the images of one schema are written as JSON objects. Immutable.
struct RowPlan {
  struct Field {
    Snippet key;  ///< `,"name":`
    ValueWriter value;
    std::size_t room;   ///< For both.
    std::size_t width;  ///< The column's FixedWidth.
  };

  /// `zone` must outlive the plan.
  RowPlan(const TableSchema& schema, const TimeZone& zone, const ValueStyle& style);

  std::vector<Field> fields;
  bool omit_nulls;
};

/// A plan applied to the rows of one batch. It works at a cursor: see base/json_text.h.
/// Where there is a `fallback`, a column that the image lacks is taken from that one.
class RowWriter {
 public:
  /// `plan` is for the schema of `rows`. Both must outlive the writer.
  RowWriter(const RowPlan& plan, const TableRows& rows);

  [[nodiscard]] const TableRows& rows() const { return *rows_; }
  [[nodiscard]] const ColumnView& column(std::size_t index) const { return columns_[index]; }

  /// Writes an image as an object, less its absent columns.
  [[nodiscard]] char* WriteImage(ByteBuffer& out, char* at, std::size_t image) const;
  [[nodiscard]] char* WriteImage(ByteBuffer& out, char* at, std::size_t image, std::size_t fallback) const;

  /// Writes some columns as an object, nulls included.
  [[nodiscard]] char* WriteColumns(ByteBuffer& out, char* at, std::span<const std::size_t> columns,
                                   std::size_t image, std::size_t fallback) const;

  /// Writes as an object, nulls included, what `image` has in the columns that an update changed.
  [[nodiscard]] char* WriteChanged(ByteBuffer& out, char* at, std::size_t image, std::size_t before,
                                   std::size_t after) const;

  /// Writes an object in which every column is null.
  [[nodiscard]] char* WriteNulls(ByteBuffer& out, char* at) const;

  /// Writes one value, or null if neither image has the column.
  [[nodiscard]] char* WriteValue(ByteBuffer& out, char* at, std::size_t column, std::size_t image,
                                 std::size_t fallback) const;

  /// Whether `after` has a value for the column that `before` lacks or has otherwise.
  [[nodiscard]] bool Changed(std::size_t column, std::size_t before, std::size_t after) const;

 private:
  class Object;

  [[nodiscard]] std::size_t ImageWith(std::size_t column, std::size_t image, std::size_t fallback) const {
    return columns_[column].NoteAt(image).is_absent() ? fallback : image;
  }

  const RowPlan* plan_;
  const TableRows* rows_;
  std::vector<ColumnView> columns_;
  std::vector<ByteBuffer> padded_copies_;  ///< Of buffers that did not come from a RowsBuilder.
};

}  // namespace levada
