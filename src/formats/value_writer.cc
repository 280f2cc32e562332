#include "formats/value_writer.h"

#include <simdutf.h>

#include <algorithm>

namespace levada {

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

ValueWriter::ValueWriter(const Column& column, const TimeZone& zone)
    : type_(column.type), scale_(column.scale.value_or(0)), width_(FixedWidth(column)), zone_(&zone) {
  static_assert(kMaxNumberText >= kMaxCalendarText + 2);
  if (type_ == ValueType::kFloat || type_ == ValueType::kDouble) {
    if (column.scale) room_ = kMaxFixedText + static_cast<std::size_t>(scale_);
    scale_ = column.scale.value_or(kNoScale);
  } else if (type_ == ValueType::kEnum) {
    labels_.emplace_back(QuoteJson(""));
    for (const std::string& label : column.labels) {
      room_ = std::max(room_, labels_.emplace_back(QuoteJson(label)).size());
    }
  }
}

char* ValueWriter::WriteBase64(ByteBuffer& out, char* at, std::string_view bytes) {
  at = Quote(MakeRoom(out, at, simdutf::base64_length_from_binary(bytes.size()) + 2));
  return Quote(at + simdutf::binary_to_base64(bytes.data(), bytes.size(), at));
}

char* ValueWriter::WriteVector(ByteBuffer& out, char* at, std::string_view floats) {
  *at++ = '[';
  for (std::size_t i = 0; i + sizeof(float) <= floats.size(); i += sizeof(float)) {
    at = MakeRoom(out, at, kMaxNumberText + 2);
    if (i > 0) *at++ = ',';
    at = WriteFloat(at, Load<float>(floats.data() + i), kNoScale);
  }
  return Put(at, "]");
}

char* ValueWriter::WriteWideDecimal(char* at, const ColumnView& column, std::size_t image) const {
  if (width_ == sizeof(WideInteger)) return WriteDecimal(at, column.ValueAt<WideInteger>(image), scale_);
  const auto [low, high] = column.ValueAt<std::array<std::uint64_t, 2>>(image);
  const std::uint64_t sign = 0 - (high >> 63);
  return WriteDecimal(at, WideInteger{{low, high, sign, sign}}, scale_);
}

char* ValueWriter::WriteInvalidDate(char* at, const Note::Moment& moment) const {
  at = WriteDate(Quote(at), moment.year, static_cast<unsigned>(moment.month),
                 static_cast<unsigned>(moment.day));
  if (type_ != ValueType::kDate) {
    at = WriteClock(Put(at, " "), static_cast<std::uint64_t>(moment.microsecond_of_day), scale_);
  }
  return Quote(at);
}

}  // namespace levada
