#include "connectors/sql/sink/sheet.h"

#include <array>
#include <cmath>
#include <cstring>

#include "formats/records/plain_text.h"

namespace levada::sql {
namespace {

/// Never as the column's own type or scale would show it, which may read back as another number.
std::string_view ExactText(double number, std::array<char, kMaxNumberText + 16>& room) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  return {room.data(), WriteShortest(room.data(), number)};
}

}  // namespace

std::shared_ptr<Sheet> Sheet::Of(const TableRows& rows) {
  const std::size_t images = rows.size();
  auto sheet = std::make_shared<Sheet>(images, rows.schema->columns.size());
  sheet->viewed_ = rows;
  const TimeZone utc;
  std::array<char, kMaxNumberText + 16> room{};
  for (std::size_t column = 0; column < sheet->width_; ++column) {
    PlainText plain(rows, column, utc);
    const ColumnView& view = plain.view();
    const ValueType type = plain.column().type;
    const bool is_viewed = FixedWidth(plain.column()) == 0;
    if (is_viewed) sheet->text_bytes_ += view.bytes.size();
    for (std::size_t image = 0; image < images; ++image) {
      Value& value = sheet->row(image)[column];
      if (!view.HasValue(image) && !view.NoteAt(image).is_invalid_date()) {
        if (view.NoteAt(image).is_absent()) value = Value::Absent();
      } else if (is_viewed) {
        value = Value(view.BytesAt(image));
      } else if (type == ValueType::kInt8) {  // A boolean too, which PlainText would show as a word.
        value = sheet->Keep({room.data(), WriteSigned(room.data(), view.ValueAt<std::int8_t>(image))});
      } else if (type == ValueType::kFloat) {
        value = sheet->Keep(ExactText(view.ValueAt<float>(image), room));
      } else if (type == ValueType::kDouble) {
        value = sheet->Keep(ExactText(view.ValueAt<double>(image), room));
      } else {
        value = sheet->Keep(*plain.At(image));
      }
    }
  }
  return sheet;
}

Value Sheet::Keep(std::string_view text) {
  if (text.empty()) return Value("");
  auto* copy = static_cast<char*>(text_.allocate(text.size(), 1));
  std::memcpy(copy, text.data(), text.size());
  text_bytes_ += text.size();
  return Value({copy, text.size()});
}

Row Sheet::Copy(std::size_t image, const Value* from) {
  Row to = row(image);
  for (std::size_t i = 0; i < width_; ++i) to[i] = from[i].has_text() ? Keep(from[i].text()) : from[i];
  return to;
}

void AppendFramed(const Value& value, std::string& out) {
  if (value.has_text()) {
    out.append(std::to_string(value.text().size())).append(":").append(value.text());
  } else {
    out += value.is_null() ? 'N' : 'A';
  }
}

}  // namespace levada::sql
