#include "formats/name_template.h"

#include <algorithm>
#include <utility>

#include "formats/records/plain_text.h"
#include "formats/template_pieces.h"

namespace levada {
namespace {

constexpr std::string_view kNull = "null";

/// One column of some rows, as a part of names. It remembers its last value, since those come in long runs.
class ColumnField {
 public:
  static Result<ColumnField> Find(const TableRows& rows, const std::string& name,
                                  const std::optional<TimeFormat>& time_format, const TimeZone& zone) {
    using enum ValueType;
    const TableSchema& schema = *rows.schema;
    const auto column = std::ranges::find(schema.columns, name, &Column::name);
    if (column == schema.columns.end()) {
      return Fail(ErrorKind::kConfig, "{} has no column '{}'", schema.name, name);
    }
    if (time_format && column->type != kDate && column->type != kDateTime && column->type != kTimestamp) {
      return Fail(ErrorKind::kConfig, "{}.{} is not a date, so it takes no time format", schema.name, name);
    }
    return ColumnField(PlainText(rows, column - schema.columns.begin(), zone), time_format, zone);
  }

  Result<void> Append(std::size_t image, NameTemplate::Escape escape, std::string& name) {
    const ColumnView& view = values_.view();
    if (view.HasValue(image)) [[likely]] {
      name += time_format_ != nullptr ? Time(image) : Escaped(*values_.At(image), escape);
      return {};
    }
    const Note note = view.NoteAt(image);
    if (note.is_absent()) {
      return Fail(ErrorKind::kFailed, "a change leaves out the column '{}'", values_.column().name)
          .Hint("have the source log whole rows");
    }
    if (note.is_invalid_date() && time_format_ != nullptr) {
      time_format_->Append(note.invalid_date(), name);
    } else {
      escape(values_.At(image).value_or(kNull), name);
    }
    return {};
  }

 private:
  ColumnField(PlainText values, const std::optional<TimeFormat>& time_format, const TimeZone& zone)
      : values_(std::move(values)), time_format_(time_format ? &*time_format : nullptr), zone_(&zone) {}

  const std::string& Time(std::size_t image) {
    const ValueType type = values_.column().type;
    const std::int64_t stored = type == ValueType::kDate
                                    ? values_.view().ValueAt<std::int32_t>(image) * kMicrosPerDay
                                    : values_.view().ValueAt<std::int64_t>(image);
    const std::int64_t clock = type == ValueType::kTimestamp ? zone_->ToLocal(stored) : stored;
    if (const TimeFormat::Reading reading = time_format_->Read(clock, clock - stored);
        reading != last_time_) {
      last_time_ = reading;
      last_text_.clear();
      time_format_->Append(reading, last_text_);
    }
    return last_text_;
  }

  const std::string& Escaped(std::string_view value, NameTemplate::Escape escape) {
    if (last_value_ != value) {
      last_value_ = value;
      last_text_.clear();
      escape(value, last_text_);
    }
    return last_text_;
  }

  PlainText values_;
  const TimeFormat* time_format_;
  const TimeZone* zone_;
  std::optional<TimeFormat::Reading> last_time_;
  std::optional<std::string> last_value_;
  std::string last_text_;
};

}  // namespace

Result<NameTemplate> NameTemplate::Parse(std::string_view text, Escape escape) {
  NameTemplate parsed(escape);
  for (TemplatePiece& piece : LEVADA_TRY(SplitTemplate(text))) {
    if (piece.is_field) {
      parsed.parts_.push_back(LEVADA_TRY(ParseField(piece.text).While("'{}'", text)));
    } else {
      parsed.parts_.push_back({.text = std::move(piece.text)});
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
    part.time_format = LEVADA_TRY(TimeFormat::Parse(field.substr(colon + 1)));
  }
  return part;
}

TableName NameTemplate::MentionedParts(const TableName& table) const {
  return {Has(Kind::kDatabase) ? table.database : "", Has(Kind::kTable) ? table.table : ""};
}

std::string NameTemplate::NameOf(const TableName& table) const {
  std::string name;
  for (const Part& part : parts_) AppendFixed(part, table, name);
  return name;
}

std::string NameTemplate::Example() const {
  std::string name;
  for (const Part& part : parts_) {
    if (part.time_format) {
      part.time_format->Append(TimeFormat::Reading(), name);
    } else {
      name += part.kind == Kind::kText ? part.text : "x";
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
  } else if (part.kind == Kind::kColumn) {
    escape_(kNull, name);
  } else {
    escape_(part.kind == Kind::kDatabase ? table.database : table.table, name);
  }
}

}  // namespace levada
