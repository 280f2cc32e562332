#include "connectors/sql/poll/cursor.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "base/calendar_text.h"
#include "base/digits.h"
#include "base/strings.h"
#include "formats/row_key.h"

namespace levada::sql {
namespace {

using enum ValueType;

constexpr std::string_view kFullTime = "0000-00-00 00:00:00.000000";
constexpr std::size_t kDateDigits = 8;
constexpr std::size_t kSecondDigits = 14;
constexpr std::size_t kMicroDigits = 20;

constexpr std::array<Micros, 4> kUnits{0, kMicrosPerSecond, 1000, 1};

/// The digits of a date and time that runs from the year down, with two for each later field and anything
/// between the fields, less those of its zone. Empty if the text is not one.
std::string DigitsOf(std::string_view text) {
  std::string digits;
  for (const char c : text) {
    if (IsDigit(c)) {
      digits += c;
    } else if (digits.size() > kSecondDigits || (digits.size() > kDateDigits + 2 && (c == '+' || c == '-'))) {
      break;
    } else if (digits.size() < 4 || digits.size() % 2 != 0) {
      return "";
    }
  }
  const bool is_whole =
      digits.size() >= kDateDigits && (digits.size() > kSecondDigits || digits.size() % 2 == 0);
  if (!is_whole || digits.substr(4, 2) > "12" || digits.substr(6, 2) > "31") return "";
  // With nothing between its fields, it may well be a plain number.
  const bool is_likely = digits.size() < text.size() || digits.starts_with("19") || digits.starts_with("20");
  return is_likely ? digits : "";
}

Micros TimeOfDigits(std::string digits) {
  digits.resize(kMicroDigits, '0');
  const auto field = [&](std::size_t at, std::size_t size) {
    return *ParseNumber<int>(std::string_view(digits).substr(at, size));
  };
  const std::chrono::sys_days day = std::chrono::year(field(0, 4)) / std::max(field(4, 2), 1) / field(6, 2);
  return (day.time_since_epoch().count() * kMicrosPerDay) +
         MicrosOfClock(field(8, 2), field(10, 2), field(12, 2)) + field(kSecondDigits, 6);
}

/// Wide enough for any 64-bit integer.
std::optional<long double> NumberOf(std::string_view text) { return ParseNumber<long double>(text); }

}  // namespace

Result<Cursor> Cursor::Of(const Relation& relation, std::string_view name, CursorUnit unit) {
  const TableSchema& schema = *relation.schema;
  const std::optional<std::size_t> place = FindColumn(schema, name);
  if (!place) {
    return Fail(ErrorKind::kConfig, "it has no column '{}' to be the cursor", name)
        .Hint("leave out such tables with exclude, and poll them by a pipeline of their own");
  }
  Cursor cursor;
  cursor.place_ = *place;
  cursor.column_ = schema.columns[*place];
  cursor.unit_ = unit;
  const ValueType type = cursor.column_.type;
  const bool is_time = type == kDate || type == kDateTime || type == kTimestamp;
  if (type > kDecimal && type != kText && (!is_time || unit != CursorUnit::kNone)) {
    return Fail(ErrorKind::kConfig, "the cursor '{}' is {}, not {}", name, cursor.column_.source_type,
                unit == CursorUnit::kNone ? "a time or a number" : "a number that cursor_unit could count");
  }
  const std::vector alone{*place};
  bool is_unique = schema.key == alone;
  for (const Index& index : relation.indexes) {
    cursor.is_indexed_ |= index.columns.front() == *place;
    is_unique |= index.is_unique && index.columns == alone;
  }
  cursor.is_sequence_ = is_unique && type <= kUInt64 && unit == CursorUnit::kNone;
  return cursor;
}

bool Cursor::is_number() const {
  return unit_ == CursorUnit::kNone && (column_.type <= kDecimal || column_.source_type == "numeric");
}

Result<void> Cursor::Check(std::string_view value) const {
  // Only SQLite has "any", and sorts the numbers in such a column as numbers.
  if (TimeOf(value) || ((is_number() || column_.source_type == "any") && NumberOf(value))) return {};
  return Fail(ErrorKind::kConfig, "values of the cursor '{}' such as '{}' do not sort by time", column_.name,
              value)
      .Hint(
          "text must run from the year down, as 2024-01-02 03:04:05 does; for a count since 1970 set "
          "cursor_unit");
}

bool Cursor::Less(std::string_view a, std::string_view b) const {
  const auto rank = [this](std::string_view value) -> long double {
    const std::optional<Micros> time = TimeOf(value);
    return time ? static_cast<long double>(*time) : NumberOf(value).value_or(0);
  };
  return rank(a) < rank(b);
}

std::optional<Micros> Cursor::TimeOf(std::string_view value) const {
  static constexpr long double kFarthest = 1e18;
  if (unit_ != CursorUnit::kNone) {
    return NumberOf(value).transform([this](long double count) {
      return static_cast<Micros>(
          std::clamp(count * kUnits.at(std::to_underlying(unit_)), -kFarthest, kFarthest));
    });
  }
  std::string digits = is_number() ? "" : DigitsOf(value);
  return digits.empty() ? std::nullopt : std::optional(TimeOfDigits(std::move(digits)));
}

std::string Cursor::ValueAt(Micros time, std::string_view like) const {
  if (unit_ != CursorUnit::kNone) return std::to_string(time / kUnits.at(std::to_underlying(unit_)));
  std::array<char, kMaxCalendarText + 16> text{};
  std::string digits = DigitsOf({text.data(), WriteDateTime(text.data(), time, 6)});
  digits.resize(DigitsOf(like).size(), '0');
  std::string value(like);
  for (auto next = digits.begin(); char& c : value) {
    if (IsDigit(c) && next != digits.end()) c = *next++;
  }
  return value;
}

std::optional<Micros> Cursor::Tick(std::string_view value) const {
  if (is_sequence_) return 0;
  if (unit_ != CursorUnit::kNone) return kUnits.at(std::to_underlying(unit_));
  const std::optional<Micros> time = TimeOf(value);
  if (!time) return std::nullopt;
  // An application may write times that are coarser than their column.
  for (const Micros tick :
       {kMicrosPerDay, MicrosOfClock(1, 0, 0), MicrosOfClock(0, 1, 0), kMicrosPerSecond}) {
    if (*time % tick == 0) return tick;
  }
  return *time % 1000 == 0 ? 1000 : 1;
}

std::string Cursor::ForSpark(std::string_view value, Micros offset) const {
  if (column_.type != kDateTime && column_.type != kTimestamp) return std::string(value);
  std::string text = ValueAt(TimeOf(value).value_or(0) + (is_in_utc() ? offset : 0), kFullTime);
  text.resize(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string Cursor::FromSpark(std::string_view text, Micros offset) const {
  const std::optional<Micros> time = TimeOf(text);
  if (!time || (column_.type != kDateTime && column_.type != kTimestamp)) return std::string(text);
  return ValueAt(*time - (is_in_utc() ? offset : 0), kFullTime);
}

}  // namespace levada::sql
