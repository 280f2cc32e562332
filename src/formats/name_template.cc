#include "formats/name_template.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <utility>

#include "formats/value_writer.h"

namespace levada {
namespace {

/// The conversions of strftime that need neither a locale nor the name of a zone.
constexpr std::string_view kConversions = "YyCmdjHMSFTGVuw%";
constexpr std::size_t kLongestTimeFormat = 64;

Result<void> CheckTimeFormat(std::string_view format) {
  if (format.empty() || format.size() > kLongestTimeFormat) {
    return Fail(ErrorKind::kConfig, "a time format has from 1 to {} characters", kLongestTimeFormat);
  }
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 2)) {
    if (at + 1 == format.size() || !kConversions.contains(format[at + 1])) {
      return Fail(ErrorKind::kConfig, "'{}' is not a part of a time", format.substr(at, 2))
          .Hint("after % comes one of {}, as in {{created:%Y-%m-%d}}", kConversions);
    }
  }
  return {};
}

std::tm CalendarAt(std::int64_t micros) {
  const std::time_t seconds =
      std::chrono::floor<std::chrono::seconds>(std::chrono::microseconds(micros)).count();
  std::tm calendar{};
  ::gmtime_r(&seconds, &calendar);
  return calendar;
}

std::tm CalendarAt(const Note::Moment& moment) {
  std::tm calendar = CalendarAt(moment.microsecond_of_day);
  calendar.tm_year = moment.year - 1900;
  calendar.tm_mon = moment.month - 1;
  calendar.tm_mday = moment.day;
  return calendar;
}

void AppendTime(const std::string& format, const std::tm& calendar, std::string& name) {
  std::array<char, 8 * kLongestTimeFormat> text;
  name.append(text.data(), std::strftime(text.data(), text.size(), format.c_str(), &calendar));
}

/// One column of some rows, as a part of names.
class ColumnField {
 public:
  static Result<ColumnField> Find(const TableRows& rows, const std::string& name,
                                  const std::string& time_format, const TimeZone& zone) {
    using enum ValueType;
    const TableSchema& schema = *rows.schema;
    const auto column = std::ranges::find(schema.columns, name, &Column::name);
    if (column == schema.columns.end()) {
      return Fail(ErrorKind::kConfig, "{} has no column '{}'", schema.name, name);
    }
    if (!time_format.empty() && column->type != kDate && column->type != kDateTime &&
        column->type != kTimestamp) {
      return Fail(ErrorKind::kConfig, "{}.{} is not a date, so it takes no time format", schema.name, name);
    }
    return ColumnField(*column, ColumnView::Of(rows, column - schema.columns.begin()), time_format, zone);
  }

  Result<void> Append(std::size_t image, NameTemplate::Escape escape, std::string& name) {
    if (view_.HasValue(image)) {
      if (time_format_->empty()) {
        escape(Text(image), name);
      } else {
        AppendTime(*time_format_, CalendarAt(WallClock(image)), name);
      }
      return {};
    }
    const Note note = view_.NoteAt(image);
    if (note.is_absent()) {
      return Fail(ErrorKind::kFailed, "a change leaves out the column '{}'", column_->name)
          .Hint("have the source log whole rows");
    }
    if (note.is_invalid_date() && !time_format_->empty()) {
      AppendTime(*time_format_, CalendarAt(note.invalid_date()), name);
    } else {
      escape(Unquoted(writer_.WriteNote(json_.Reserve(writer_.room()), note)), name);
    }
    return {};
  }

 private:
  ColumnField(const Column& column, ColumnView view, const std::string& time_format, const TimeZone& zone)
      : column_(&column), view_(view), time_format_(&time_format), zone_(&zone), writer_(column, zone) {}

  [[nodiscard]] std::int64_t WallClock(std::size_t image) const {
    if (column_->type == ValueType::kDate) return view_.ValueAt<std::int32_t>(image) * kMicrosPerDay;
    const auto micros = view_.ValueAt<std::int64_t>(image);
    return column_->type == ValueType::kTimestamp ? zone_->ToLocal(micros) : micros;
  }

  std::string_view Text(std::size_t image) {
    if (column_->type == ValueType::kEnum) {
      const auto ordinal = view_.ValueAt<std::uint16_t>(image);
      return ordinal == 0 ? std::string_view() : column_->labels[ordinal - 1];
    }
    if (FixedWidth(*column_) == 0) return view_.BytesAt(image);
    return Unquoted(writer_.Write(json_, json_.Reserve(writer_.room()), view_, image));
  }

  /// The number or time that was just written to `json_`, up to `end`.
  [[nodiscard]] std::string_view Unquoted(const char* end) const {
    const std::string_view text(json_.data(), end);
    return text.starts_with('"') ? text.substr(1, text.size() - 2) : text;
  }

  const Column* column_;
  ColumnView view_;
  const std::string* time_format_;
  const TimeZone* zone_;
  ValueWriter writer_;
  ByteBuffer json_;
};

}  // namespace

Result<NameTemplate> NameTemplate::Parse(std::string_view text, Escape escape) {
  NameTemplate parsed(escape);
  for (std::string_view rest = text; !rest.empty();) {
    if (rest.starts_with("{{") || rest.starts_with("}}")) {
      parsed.parts_.push_back({.text = {rest.front()}});
      rest.remove_prefix(2);
    } else if (const std::size_t brace = rest.find_first_of("{}"); brace != 0) {
      parsed.parts_.push_back({.text = std::string(rest.substr(0, brace))});
      rest.remove_prefix(parsed.parts_.back().text.size());
    } else {
      const std::size_t close = rest.find_first_of("{}", 1);
      if (rest.front() != '{' || close == std::string_view::npos || rest[close] != '}') {
        return Fail(ErrorKind::kConfig, "'{}' has a brace without its partner", text);
      }
      parsed.parts_.push_back(LEVADA_TRY(ParseField(rest.substr(1, close - 1)).While("'{}'", text)));
      rest.remove_prefix(close + 1);
    }
  }
  return parsed;
}

Result<NameTemplate::Part> NameTemplate::ParseField(std::string_view field) {
  if (field == "database") return Part{Kind::kDatabase};
  if (field == "table") return Part{Kind::kTable};
  const std::size_t colon = field.find(':');
  Part part{Kind::kColumn, std::string(field.substr(0, colon))};
  if (part.text.empty()) {
    return Fail(ErrorKind::kConfig, "a field has no name")
        .Hint("write {{database}}, {{table}} or {{COLUMN}}");
  }
  if (colon != std::string_view::npos) {
    part.time_format = field.substr(colon + 1);
    LEVADA_TRY(CheckTimeFormat(part.time_format));
  }
  return part;
}

TableName NameTemplate::MentionedParts(const TableName& table) const {
  return {Has(Kind::kDatabase) ? table.database : "", Has(Kind::kTable) ? table.table : ""};
}

std::string NameTemplate::NameOf(const TableName& table) const {
  LEVADA_CHECK(!has_columns());
  std::string name;
  for (const Part& part : parts_) AppendFixed(part, table, name);
  return name;
}

std::string NameTemplate::Example() const {
  std::string name;
  for (const Part& part : parts_) {
    if (part.time_format.empty()) {
      name += part.kind == Kind::kText ? part.text : "x";
    } else {
      AppendTime(part.time_format, CalendarAt(0), name);
    }
  }
  return name;
}

Result<NameTemplate::Namer> NameTemplate::Bind(const TableRows& rows, const TimeZone& zone) const {
  // A name is fixed[0], columns[0], fixed[1] and so on.
  std::vector<std::string> fixed(1);
  std::vector<ColumnField> columns;
  for (const Part& part : parts_) {
    if (part.kind == Kind::kColumn) {
      columns.push_back(LEVADA_TRY(ColumnField::Find(rows, part.text, part.time_format, zone)));
      fixed.emplace_back();
    } else {
      AppendFixed(part, rows.schema->name, fixed.back());
    }
  }
  return Namer([escape = escape_, fixed = std::move(fixed), columns = std::move(columns)](
                   std::size_t image, std::string& name) mutable -> Result<void> {
    name = fixed.front();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      LEVADA_TRY(columns[i].Append(image, escape, name));
      name += fixed[i + 1];
    }
    return {};
  });
}

bool NameTemplate::Has(Kind kind) const { return std::ranges::contains(parts_, kind, &Part::kind); }

void NameTemplate::AppendFixed(const Part& part, const TableName& table, std::string& name) const {
  if (part.kind == Kind::kText) {
    name += part.text;
  } else {
    escape_(part.kind == Kind::kDatabase ? table.database : table.table, name);
  }
}

}  // namespace levada
