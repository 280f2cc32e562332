#include "formats/value_writer.h"

#include <simdutf.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <utility>

#include "base/log.h"
#include "formats/peer_text.h"

namespace levada {
namespace {

/// The nearest Float to the number that was just written from `start` to `end`.
template <typename Float>
Float ReadBack(const char* start, const char* end) {
  Float value = 0;
  std::from_chars(start, end, value);
  return value;
}

Form QuotedFormOf(Form form) {
  if (form <= Form::kUInt64)
    return static_cast<Form>(std::to_underlying(Form::kQuotedInt8) + std::to_underlying(form));
  return form == Form::kDecimal ? Form::kQuotedDecimal : Form::kQuotedRare;
}

}  // namespace

std::string QuoteJson(std::string_view text) {
  ByteBuffer valid;
  valid.Reserve(text.size());
  while (true) {
    const simdutf::result checked = simdutf::validate_utf8_with_errors(text.data(), text.size());
    valid.Append(text.substr(0, checked.count));
    if (checked.is_ok()) break;
    valid.Append("\uFFFD");
    text.remove_prefix(checked.count + 1);
  }
  ByteBuffer quoted;
  quoted.EndAt(WriteJsonString(quoted, quoted.Reserve(0), valid.view()));
  return std::string(quoted.view());
}

struct ValueWriter::StandIn {
  /// The text, of which the first use warns.
  std::string_view Use() {
    if (!warned.test_and_set()) {
      log::Warn("column {} holds a date such as 0000-00-00, which these `values` cannot say; it becomes {}",
                column, text);
    }
    return text;
  }

  std::string column;
  std::string text;
  std::atomic_flag warned;
};

ValueWriter::ValueWriter(const Column& column, const TimeZone& zone, const ValueStyle& style)
    : scale_(column.scale.value_or(0)),
      width_(FixedWidth(column)),
      bit_bytes_(std::min(width_, static_cast<std::size_t>(column.precision + 7) / 8)),
      zone_(&zone) {
  static_assert(kMaxNumberText >= kMaxCalendarText + 3);
  const Notation notation = NotationOf(column, style);
  unquoted_form_ = notation.form;
  form_ = notation.quoted ? QuotedFormOf(notation.form) : notation.form;

  using enum ValueType;
  if (column.type == kFloat || column.type == kDouble) {
    if (column.scale) room_ += kMaxFixedText + static_cast<std::size_t>(scale_);
    scale_ = column.scale.value_or(kNoScale);
  } else if (notation.form == Form::kLabel) {
    labels_.emplace_back(QuoteJson(""));
    for (const std::string& label : column.labels) {
      room_ = std::max(room_, labels_.emplace_back(QuoteJson(label)).size());
    }
  } else if (notation.form == Form::kSetMask) {
    set_labels_ = column.labels;
  } else if (!SaysInvalidDates(style.dialect) &&
             (column.type == kDate || column.type == kDateTime || column.type == kTimestamp)) {
    // As Debezium does, since a consumer may refuse null in a column that is declared NOT NULL.
    constexpr std::array<char, sizeof(WideInteger)> kEpoch{};
    ByteBuffer epoch;
    epoch.EndAt(Write(epoch, epoch.Reserve(room_), {.values = kEpoch.data()}, 0));
    stand_in_ = std::make_shared<StandIn>(column.name, std::string(column.nullable ? "null" : epoch.view()));
  }
}

bool ValueWriter::IsNull(Note note) const {
  return !note.is_invalid_date() || (stand_in_ && stand_in_->Use() == "null");
}

char* ValueWriter::WriteQuoted(ByteBuffer& out, char* at, const ColumnView& column, std::size_t image) const {
  char* const start = at;
  at = WriteRare(unquoted_form_, out, Quote(at), column, image);
  if (at[-1] != '"') return Quote(at);
  // A float that is not finite has quotes of its own, and is too short to have moved the buffer.
  return std::shift_left(start, at, 1);
}

template <typename Float>
char* ValueWriter::WriteJavaFloat(char* at, Float value) const {
  if (!std::isfinite(value)) return WriteNotFinite(at, value);
  // What is stored for DOUBLE(M,D) may be a hair away from what SELECT shows.
  if (scale_ != kNoScale) value = ReadBack<Float>(at, WriteFixed(at, value, scale_));
  return WriteJavaNumber(at, value);
}

[[gnu::noinline]] char* ValueWriter::WriteRare(Form form, ByteBuffer& out, char* at, const ColumnView& column,
                                               std::size_t image) const {
  using enum Form;
  switch (form) {
    case kBase64:
      return WriteBase64(out, at, column.BytesAt(image));
    case kVector:
      return WriteVector(out, at, column.BytesAt(image));
    case kJavaFloat:
      return WriteJavaFloat(at, column.ValueAt<float>(image));
    case kJavaDouble:
      return WriteJavaFloat(at, column.ValueAt<double>(image));
    case kDocumentAsString:
      return WriteDocumentAsString(out, at, column.BytesAt(image));
    case kDecimalAsDouble:
      return WriteJavaNumber(at, ReadBack<double>(at, WriteDecimal(at, WideAt(column, image), scale_)));
    case kDecimalBytes:
      if (width_ > sizeof(std::int64_t)) return WriteBigInteger(out, at, WideAt(column, image));
      return WriteBigInteger(at, column.ValueAt<std::int64_t>(image));
    case kUnsignedBytes:
      return WriteBigInteger(out, at, WideInteger{{column.ValueAt<std::uint64_t>(image)}});
    case kStrippedDecimal:
      return StripZeros(at, WriteDecimal(at, WideAt(column, image), scale_));
    case kStrippedUnsigned:
      return StripZeros(at, WriteUnsigned(at, column.ValueAt<std::uint64_t>(image)));
    case kBoolean:
      return column.ValueAt<std::uint64_t>(image) == 0 ? Put(at, "false") : Put(at, "true");
    case kTinyBoolean: {
      const auto value = column.ValueAt<std::int8_t>(image);
      if (value == 0) return Put(at, "false");
      return value == 1 ? Put(at, "true") : WriteSigned(at, value);
    }
    case kBitBytes:
      return WriteBase64(out, at, {column.values + (image * width_), bit_bytes_});
    case kFourDigitYear:
      return WritePadded(at, column.ValueAt<std::uint16_t>(image), 4);
    case kEpochMillis: {
      const std::chrono::microseconds time(column.ValueAt<std::int64_t>(image));
      return WriteSigned(at, std::chrono::floor<std::chrono::milliseconds>(time).count());
    }
    case kIsoTimestamp:
    case kTrimmedIsoTimestamp:
    case kUtcTimestamp:
    case kTrimmedUtcTimestamp:
    case kTrimmedDateTime:
      return WriteInstant(at, column.ValueAt<std::int64_t>(image));
    case kSetMask:
      return WriteUnsigned(at, SetMask(column.BytesAt(image), set_labels_));
    case kSetArray:
      return WriteSetArray(out, at, column.BytesAt(image));
    case kLatin1:
      return WriteLatin1(out, at, column.BytesAt(image));
    case kJavaBuffer:
      return WriteJavaBuffer(out, at, column.BytesAt(image));
    case kGeometry:
      return WriteGeometry(out, at, column.BytesAt(image));
    case kPoint:
      return WritePoint(out, at, column.BytesAt(image));
    default:
      AbortOnBug("WriteAs has written every other form");
  }
}

char* ValueWriter::WriteVector(ByteBuffer& out, char* at, std::string_view floats) {
  *at++ = '[';
  for (std::size_t i = 0; i + sizeof(float) <= floats.size(); i += sizeof(float)) {
    at = MakeRoom(out, at, kMaxNumberText + 3);
    if (i > 0) *at++ = ',';
    const auto value = Load<float>(floats.data() + i);
    at = std::isfinite(value) ? WriteShortest(at, value) : Put(at, "null");
  }
  return Put(at, "]");
}

WideInteger ValueWriter::WideAt(const ColumnView& column, std::size_t image) const {
  WideInteger wide;
  const char* stored = column.values + (image * width_);
  wide.words.fill(static_cast<signed char>(stored[width_ - 1]) < 0 ? ~std::uint64_t{0} : 0);
  std::memcpy(wide.words.data(), stored, width_);
  return wide;
}

char* ValueWriter::WriteInstant(char* at, std::int64_t micros) const {
  at = WriteDateTime(Quote(at), micros, scale_);
  constexpr std::ptrdiff_t kSpaceAndClock = 9;
  const bool is_iso = form_ == Form::kIsoTimestamp || form_ == Form::kTrimmedIsoTimestamp;
  if (is_iso) at[-kSpaceAndClock - (scale_ == 0 ? 0 : scale_ + 1)] = 'T';
  if (form_ != Form::kIsoTimestamp && form_ != Form::kUtcTimestamp && scale_ > 0) {
    while (at[-1] == '0') --at;
    if (at[-1] == '.') --at;
  }
  return form_ == Form::kTrimmedDateTime ? Quote(at) : Put(at, "Z\"");
}

char* ValueWriter::WriteInvalidDate(char* at, const Note::Moment& moment) const {
  if (stand_in_) return Put(at, stand_in_->Use());
  at = WriteDate(Quote(at), moment.year, static_cast<unsigned>(moment.month),
                 static_cast<unsigned>(moment.day));
  if (form_ != Form::kDate) {
    at = WriteClock(Put(at, " "), static_cast<std::uint64_t>(moment.microsecond_of_day), scale_);
  }
  return Quote(at);
}

}  // namespace levada
