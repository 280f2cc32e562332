#include "connectors/hudi/write/value_text.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/calendar_text.h"
#include "base/strings.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/format/fixed_value.h"
#include "connectors/hudi/write/columns.h"
#include "formats/peer_text.h"

namespace levada::hudi {
namespace {

using Id = arrow::Type;

/// The years 1 to 9999.
constexpr std::int64_t kFirstMicros = -719'162 * kMicrosPerDay;
constexpr std::int64_t kEndMicros = 2'932'897 * kMicrosPerDay;

/// For an integer, a date or a time.
std::int64_t IntegerAt(const arrow::Array& values, std::size_t row) {
  const bool is_narrow = values.type_id() == Id::INT32 || values.type_id() == Id::DATE32;
  return is_narrow ? FixedValueAt<std::int32_t>(values, row) : FixedValueAt<std::int64_t>(values, row);
}

/// For a date or a timestamp.
std::int64_t MicrosPerUnit(const arrow::DataType& type) {
  if (type.id() == Id::DATE32) return kMicrosPerDay;
  return static_cast<const arrow::TimestampType&>(type).unit() == arrow::TimeUnit::MILLI ? 1000 : 1;
}

/// As java.sql.Timestamp does, which Hudi cuts to milliseconds.
void AppendTimestamp(std::int64_t instant, std::string& out) {
  std::array<char, kMaxCalendarText> text{};
  char* end = WriteDateTime(text.data(), LocalClock(instant), 3);
  while (end[-1] == '0' && end[-2] != '.') --end;
  out.append(text.data(), end);
}

}  // namespace

ValueText::ValueText(const arrow::RecordBatch& rows, std::string_view column, bool prints_timestamps)
    : values_(ColumnAt(rows, column)),
      text_(dynamic_cast<const arrow::StringArray*>(values_.get())),
      prints_timestamps_(prints_timestamps) {
  if (holds_times()) {
    invalid_dates_ = std::dynamic_pointer_cast<arrow::StringArray>(ColumnAt(rows, InvalidDatesOf(column)));
  }
}

bool ValueText::holds_times() const { return values_ && arrow::is_temporal(values_->type_id()); }

bool ValueText::IsNull(std::size_t row) const {
  return !values_ || (values_->IsNull(row) && (!invalid_dates_ || invalid_dates_->IsNull(row)));
}

std::size_t ValueText::TextSize(std::size_t row) const { return is_text() ? text_->value_length(row) : 0; }

void ValueText::Append(std::size_t row, std::string& out) const {
  if (is_text() || values_->IsNull(row)) {
    out += is_text() ? text_->GetView(row) : invalid_dates_->GetView(row);
    return;
  }
  std::array<char, 2 * kMaxNumberText> text;
  char* const at = text.data();
  switch (values_->type_id()) {
    case Id::TIMESTAMP:
      if (prints_timestamps_)
        return AppendTimestamp(IntegerAt(*values_, row) * MicrosPerUnit(*values_->type()), out);
      [[fallthrough]];
    case Id::INT32:
    case Id::INT64:
      out.append(at, WriteSigned(at, IntegerAt(*values_, row)));
      break;
    case Id::DATE32:
      out.append(at, WriteDate(at, FixedValueAt<std::int32_t>(*values_, row)));
      break;
    case Id::FLOAT:
      out.append(at, WriteJavaNumber(at, FixedValueAt<float>(*values_, row)));
      break;
    case Id::DOUBLE:
      out.append(at, WriteJavaNumber(at, FixedValueAt<double>(*values_, row)));
      break;
    case Id::DECIMAL128:
      out += static_cast<const arrow::Decimal128Array&>(*values_).FormatValue(row);
      break;
    case Id::BINARY:
      out += ToHex(static_cast<const arrow::BinaryArray&>(*values_).GetView(row));
      break;
    default:
      out += values_->GetScalar(row).ValueOrDie()->ToString();
  }
}

bool ValueText::holds_integers() const { return values_ && arrow::is_integer(values_->type_id()); }

std::optional<std::int64_t> ValueText::TimeAt(std::size_t row, TimeUnit unit,
                                              const DirectoryClock& clock) const {
  if (!values_ || values_->IsNull(row)) return std::nullopt;
  std::optional<std::int64_t> time;
  const auto is_in_range = [](std::int64_t micros) { return micros >= kFirstMicros && micros < kEndMicros; };
  if (is_text()) {
    time = clock.At(text_->GetView(row));
  } else if (holds_times() || holds_integers()) {
    const std::int64_t factor = holds_times() ? MicrosPerUnit(*values_->type()) : MicrosPer(unit);
    std::int64_t micros = 0;
    if (__builtin_mul_overflow(IntegerAt(*values_, row), factor, &micros) || !is_in_range(micros))
      return std::nullopt;
    time = values_->type_id() == Id::DATE32 ? micros : clock.At(micros);
  }
  return time && is_in_range(*time) ? time : std::nullopt;
}

std::int64_t MicrosPer(TimeUnit unit) {
  constexpr std::array<std::int64_t, 6> kMicros = {
      kMicrosPerSecond, 1000, 1, MicrosOfClock(0, 1, 0), MicrosOfClock(1, 0, 0), kMicrosPerDay};
  return kMicros[std::to_underlying(unit)];
}

}  // namespace levada::hudi
