#include "connectors/hudi/write/columns.h"

#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/calendar_text.h"
#include "connectors/hudi/format/fields.h"
#include "formats/avro/columns.h"
#include "formats/avro/nested.h"
#include "model/column_view.h"
#include "model/source_types.h"

namespace levada::hudi {
namespace {

/// Null for a column that has no type yet.
Result<TypePtr> TypeOf(const TableSchema& source, std::size_t index) {
  const Column& column = source.columns[index];
  if (column.source_type == avro::kUntyped) return TypePtr();
  if (source_types::IsNested(column)) {
    const avro::TypePtr type = LEVADA_TRY(avro::TypeOf(column, "row"));
    return type ? StoredType(avro::ArrowTypeOf(*type)) : nullptr;
  }
  if (column.type == ValueType::kInt8 && column.source_type == source_types::kBoolean)
    return arrow::boolean();
  if (column.type == ValueType::kBit && column.precision < 64) return arrow::int64();
  return StoredType(source.arrow_schema->field(static_cast<int>(index))->type());
}

/// A column of text, which `write(image, at)` puts at `at`. It returns the end, or null for no value.
template <typename Write>
Result<ArrayPtr> TextOfEach(std::size_t count, const Write& write) {
  arrow::StringBuilder builder;
  std::array<char, 2 * kMaxNumberText> text{};
  for (std::size_t image = 0; image < count; ++image) {
    const char* end = write(image, text.data());
    LEVADA_TRY_ARROW(end == nullptr ? builder.AppendNull()
                                    : builder.Append(std::string_view(text.data(), end)));
  }
  return FromArrow(builder.Finish());
}

Result<ArrayPtr> InvalidDates(const Column& column, const std::vector<Note>& notes, std::size_t count) {
  return TextOfEach(count, [&](std::size_t image, char* at) -> char* {
    if (!notes[image].is_invalid_date()) return nullptr;
    const Note::Moment moment = notes[image].invalid_date();
    at = WriteDate(at, moment.year, moment.month, moment.day);
    if (column.type == ValueType::kDate) return at;
    *at++ = ' ';
    return WriteClock(at, moment.microsecond_of_day, column.scale.value_or(0));
  });
}

Result<ArrayPtr> Nested(const Column& column, ColumnView view, const std::vector<bool>& used) {
  std::vector<std::uint8_t> validity;
  if (std::ranges::contains(used, false)) {
    validity.resize((used.size() / 8) + 1);
    for (std::size_t image = 0; image < used.size(); ++image) {
      if (used[image] && view.HasValue(image)) validity[image / 8] |= 1U << (image % 8);
    }
    view.validity = validity.data();
    view.first_bit = 0;
  }
  return avro::DocumentsToArrow(*LEVADA_TRY(avro::TypeOf(column, "row")), view, used.size());
}

Result<ArrayPtr> Convert(const TableRows& rows, std::size_t index, const TypePtr& type,
                         const std::vector<bool>& used) {
  const Column& column = rows.schema->columns[index];
  const ColumnView view = ColumnView::Of(rows, index);
  if (source_types::IsNested(column)) return Conform(LEVADA_TRY(Nested(column, view, used)), type);
  if (column.type == ValueType::kDecimal && type->id() == arrow::Type::STRING) {
    return TextOfEach(rows.size(), [&](std::size_t image, char* at) -> char* {
      if (!view.HasValue(image)) return nullptr;
      return WriteDecimal(at, view.ValueAt<WideInteger>(image), column.scale.value_or(0));
    });
  }
  return Conform(rows.images->column(static_cast<int>(index)), type);
}

/// A name that two fields of one struct within `type` share, whatever the case. Empty if there is none.
std::string SharedName(const arrow::DataType& type) {
  for (int at = 0; at < type.num_fields(); ++at) {
    const arrow::Field& field = *type.field(at);
    if (FindField(type.fields(), field.name()) != at) return field.name();
    if (const std::string inner = SharedName(*field.type()); !inner.empty())
      return field.name() + "." + inner;
  }
  return "";
}

Result<void> AddField(arrow::FieldVector& fields, const std::string& name, TypePtr type,
                      const TableName& table) {
  if (FindField(fields, name) >= 0 || std::ranges::contains(kMetaColumns, name)) {
    return Fail(ErrorKind::kConfig, "{} would give a Hudi table two columns called '{}', whatever the case",
                table, name)
        .Hint("rename or drop one with a transform");
  }
  if (name == kOperationColumn) {
    return Fail(ErrorKind::kConfig, "Hudi would take the column '{}' of {} for its own", name, table)
        .Hint("rename or drop it with a transform");
  }
  if (const std::string shared = SharedName(*type); !shared.empty()) {
    return Fail(ErrorKind::kConfig, "{} would give a Hudi table two fields called '{}.{}', whatever the case",
                table, name, shared)
        .Hint("give the source a schema in which their object is a map, or JSON");
  }
  fields.push_back(arrow::field(name, std::move(type)));
  return {};
}

}  // namespace

Result<FieldsPtr> StoredFields(const TableSchema& source) {
  arrow::FieldVector fields;
  for (std::size_t index = 0; index < source.columns.size(); ++index) {
    if (TypePtr type = LEVADA_TRY(TypeOf(source, index))) {
      LEVADA_TRY(AddField(fields, StoredName(source.columns[index].name), std::move(type), source.name));
    }
  }
  return arrow::schema(std::move(fields));
}

RowConverter::Plan::Plan(const TableSchema& source) : fields(StoredFields(source)) {
  for (std::size_t index = 0; index < source.columns.size(); ++index) {
    if (const Result<TypePtr> type = TypeOf(source, index); type && *type) sources.push_back(index);
  }
}

Result<BatchPtr> RowConverter::StoredRows(const TableRows& rows, const std::vector<bool>& used) const {
  const TableSchema& source = *rows.schema;
  const Plan& plan = plans_.Get(rows.schema);
  if (!plan.fields) return plan.fields.error();
  FieldsPtr stored = *plan.fields;
  arrow::ArrayVector columns;
  for (const auto& [index, field] : std::views::zip(plan.sources, stored->fields())) {
    columns.push_back(LEVADA_TRY(
        Convert(rows, index, field->type(), used).While("{}.{}", source.name, source.columns[index].name)));
  }
  for (std::size_t index = 0; index < rows.notes.size(); ++index) {
    if (!rows.notes[index] || std::ranges::none_of(*rows.notes[index], &Note::is_invalid_date)) continue;
    const Column& column = source.columns[index];
    arrow::FieldVector fields = stored->fields();
    LEVADA_TRY(AddField(fields, InvalidDatesOf(StoredName(column.name)), arrow::utf8(), source.name));
    stored = arrow::schema(std::move(fields));
    columns.push_back(LEVADA_TRY(InvalidDates(column, *rows.notes[index], rows.size())));
  }
  return arrow::RecordBatch::Make(std::move(stored), std::ssize(used), std::move(columns));
}

}  // namespace levada::hudi
