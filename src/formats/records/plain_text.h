#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/byte_buffer.h"
#include "formats/time_zone.h"
#include "formats/value_writer.h"
#include "model/column_view.h"

namespace levada {

/// One column's values as SELECT shows them, with no quotes or escapes. For one thread at a time.
class PlainText {
 public:
  /// How values that are bytes are shown. A record's body is always shown as it is.
  enum class Bytes : std::uint8_t { kRaw, kBase64 };

  /// `rows` and `zone` must outlive this.
  PlainText(const TableRows& rows, std::size_t column, const TimeZone& zone, Bytes bytes = Bytes::kRaw);

  [[nodiscard]] const Column& column() const { return *column_; }
  [[nodiscard]] const ColumnView& view() const { return view_; }

  /// Valid until the next call. Nothing for NULL, and for a column that the image lacks.
  std::optional<std::string_view> At(std::size_t image) {
    if (is_stored_as_shown_ && view_.HasValue(image)) return view_.BytesAt(image);
    return Format(image);
  }

 private:
  std::optional<std::string_view> Format(std::size_t image);

  const Column* column_;
  ColumnView view_;
  bool is_stored_as_shown_;
  ValueWriter writer_;
  ByteBuffer json_;
};

}  // namespace levada
