#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/calendar_text.h"
#include "base/json_text.h"
#include "base/number_text.h"
#include "base/result.h"
#include "formats/not_finite.h"
#include "formats/snippet.h"
#include "formats/time_zone.h"
#include "formats/value_style.h"
#include "model/column_view.h"

namespace levada {

/// Any bytes as a JSON string, with U+FFFD for those that are not UTF-8. For names, not for values.
std::string QuoteJson(std::string_view text);

/// Writes one column's values in JSON. It works at a cursor: see base/json_text.h.
class ValueWriter {
 public:
  /// `zone` must outlive the writer. By default values are as SELECT shows them.
  ValueWriter(const Column& column, const TimeZone& zone, const ValueStyle& style = {});

  /// The room that the cursor must have before each write. Longer values make their own.
  [[nodiscard]] std::size_t room() const { return room_; }

  /// Writes the value of an image that has one. `column` must be padded.
  [[nodiscard, gnu::always_inline]] char* Write(ByteBuffer& out, char* at, const ColumnView& column,
                                                std::size_t image) const {
    return WriteAs(form_, out, at, column, image);
  }

  /// Writes null or an invalid date.
  [[nodiscard]] char* WriteNote(char* at, Note note) const {
    return note.is_invalid_date() ? WriteInvalidDate(at, note.invalid_date()) : Put(at, "null");
  }

  /// Whether WriteNote would write null.
  [[nodiscard]] bool IsNull(Note note) const;

 private:
  struct StandIn;

  static char* Quote(char* at) {
    *at = '"';
    return at + 1;
  }

  template <typename Float>
  static char* WriteFloat(char* at, Float value, int scale) {
    if (!std::isfinite(value)) return WriteNotFinite(at, value);
    return scale == kNoScale ? WriteShortest(at, value) : WriteFixed(at, value, scale);
  }

  [[gnu::always_inline]] char* WriteDecimalAt(char* at, const ColumnView& column, std::size_t image) const {
    if (width_ > sizeof(std::int64_t)) return WriteDecimal(at, WideAt(column, image), scale_);
    return WriteDecimal(at, column.ValueAt<std::int64_t>(image), scale_);
  }

  [[gnu::always_inline]] inline char* WriteAs(Form form, ByteBuffer& out, char* at, const ColumnView& column,
                                              std::size_t image) const;
  char* WriteRare(Form form, ByteBuffer& out, char* at, const ColumnView& column, std::size_t image) const;
  char* WriteQuoted(ByteBuffer& out, char* at, const ColumnView& column, std::size_t image) const;
  template <typename Float>
  char* WriteJavaFloat(char* at, Float value) const;
  static char* WriteVector(ByteBuffer& out, char* at, std::string_view floats);
  [[nodiscard]] WideInteger WideAt(const ColumnView& column, std::size_t image) const;
  char* WriteInstant(char* at, std::int64_t micros) const;
  char* WriteInvalidDate(char* at, const Note::Moment& moment) const;

  static constexpr int kNoScale = -1;

  Form form_ = Form::kString;
  Form unquoted_form_ = Form::kString;
  int scale_;
  std::size_t width_;
  std::size_t bit_bytes_;
  std::size_t room_ = kMaxNumberText + 2;
  const TimeZone* zone_;
  std::vector<Snippet> labels_;          ///< Of an ENUM: quoted, by ordinal.
  std::vector<std::string> set_labels_;  ///< For Form::kSetMask.
  std::shared_ptr<StandIn> stand_in_;    ///< For invalid dates, in a style that cannot say them.
};

char* ValueWriter::WriteAs(Form form, ByteBuffer& out, char* at, const ColumnView& column,
                           std::size_t image) const {
  using enum Form;
  switch (form) {
    case kInt8:
      return WriteSigned(at, column.ValueAt<std::int8_t>(image));
    case kInt16:
      return WriteSigned(at, column.ValueAt<std::int16_t>(image));
    case kInt32:
      return WriteSigned(at, column.ValueAt<std::int32_t>(image));
    case kInt64:
      return WriteSigned(at, column.ValueAt<std::int64_t>(image));
    case kUInt8:
      return WriteUnsigned(at, column.ValueAt<std::uint8_t>(image));
    case kUInt16:
      return WriteUnsigned(at, column.ValueAt<std::uint16_t>(image));
    case kUInt32:
      return WriteUnsigned(at, column.ValueAt<std::uint32_t>(image));
    case kUInt64:
      return WriteUnsigned(at, column.ValueAt<std::uint64_t>(image));
    case kFloat:
      return WriteFloat(at, column.ValueAt<float>(image), scale_);
    case kDouble:
      return WriteFloat(at, column.ValueAt<double>(image), scale_);
    case kDecimal:
      return WriteDecimalAt(at, column, image);
    case kDate:
      return Quote(WriteDate(Quote(at), column.ValueAt<std::int32_t>(image)));
    case kTime:
      return Quote(WriteDuration(Quote(at), column.ValueAt<std::int64_t>(image), scale_));
    case kDateTime:
      return Quote(WriteDateTime(Quote(at), column.ValueAt<std::int64_t>(image), scale_));
    case kLocalTimestamp:
      return Quote(WriteDateTime(Quote(at), zone_->ToLocal(column.ValueAt<std::int64_t>(image)), scale_));
    case kLabel: {
      const auto ordinal = column.ValueAt<std::uint16_t>(image);
      LEVADA_CHECK(ordinal < labels_.size());
      return labels_[ordinal].Put(at);
    }
    case kString:
      return WriteJsonString(out, at, column.BytesAt(image));
    case kDocument: {
      const std::string_view document = column.BytesAt(image);
      return PutPadded(MakeRoom(out, at, document.size()), document);
    }
    case kQuotedInt8:
      return Quote(WriteSigned(Quote(at), column.ValueAt<std::int8_t>(image)));
    case kQuotedInt16:
      return Quote(WriteSigned(Quote(at), column.ValueAt<std::int16_t>(image)));
    case kQuotedInt32:
      return Quote(WriteSigned(Quote(at), column.ValueAt<std::int32_t>(image)));
    case kQuotedInt64:
      return Quote(WriteSigned(Quote(at), column.ValueAt<std::int64_t>(image)));
    case kQuotedUInt8:
      return Quote(WriteUnsigned(Quote(at), column.ValueAt<std::uint8_t>(image)));
    case kQuotedUInt16:
      return Quote(WriteUnsigned(Quote(at), column.ValueAt<std::uint16_t>(image)));
    case kQuotedUInt32:
      return Quote(WriteUnsigned(Quote(at), column.ValueAt<std::uint32_t>(image)));
    case kQuotedUInt64:
      return Quote(WriteUnsigned(Quote(at), column.ValueAt<std::uint64_t>(image)));
    case kQuotedDecimal:
      return Quote(WriteDecimalAt(Quote(at), column, image));
    case kQuotedRare:
      return WriteQuoted(out, at, column, image);
    default:
      return WriteRare(form, out, at, column, image);
  }
}

}  // namespace levada
