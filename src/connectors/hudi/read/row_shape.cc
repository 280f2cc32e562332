#include "connectors/hudi/read/row_shape.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "connectors/hudi/format/fields.h"
#include "formats/avro/columns.h"
#include "formats/avro/nested.h"

namespace levada::hudi {
namespace {

ArrayPtr Repeated(std::string_view text, std::size_t count) {
  TextColumn column;
  while (column.size() < count) column.Add(text);
  return column.Finish();
}

/// For a column that the model stores in another way than the table.
Result<ArrayPtr> Rebuild(const Column& column, const avro::Type& type, const arrow::Array& values) {
  RowsBuilder rows(TableSchema::Make({}, {column}), static_cast<std::size_t>(values.length()));
  for (std::int64_t row = 0; row < values.length(); ++row) {
    LEVADA_TRY(avro::StoreArrow(type, values, row, rows.columns()[0], rows.AddImage()));
  }
  if (rows.columns()[0].overflowed()) return Fail(ErrorKind::kBadData, "one batch's values pass 2 GiB");
  return std::move(rows).Finish().images->column(0);
}

/// Empty if the table makes up its keys, or they are not whole columns.
std::vector<std::size_t> KeyOf(const Layout& layout, const arrow::FieldVector& fields) {
  std::vector<std::string> names = layout.key;
  for (const PartitionField& field : layout.partition) {
    if (!layout.key.empty() && !layout.global && field.time_pattern.empty()) names.push_back(field.column);
  }
  std::vector<std::size_t> key;
  for (const std::string& name : names) {
    const int index = FindField(fields, name);
    if (index < 0) return {};
    if (!std::ranges::contains(key, static_cast<std::size_t>(index))) key.push_back(index);
  }
  return key;
}

}  // namespace

Result<std::shared_ptr<const RowShape>> RowShape::Of(const Table& table, TableName name,
                                                     bool with_meta_columns) {
  const arrow::FieldVector fields =
      with_meta_columns ? WithMetaColumns(*table.fields) : table.fields->fields();
  auto shape = std::make_shared<RowShape>();
  shape->type_ = LEVADA_TRY(avro::TypeFromArrow({"row", arrow::struct_(fields), false}));
  shape->schema_ =
      TableSchema::Make(std::move(name), avro::ColumnsOf(*shape->type_), KeyOf(table.layout, fields));
  shape->with_meta_columns_ = with_meta_columns;
  return shape;
}

Result<TableRows> RowShape::Convert(const Rows& rows, const Place& place) const {
  arrow::ArrayVector arrays;
  if (with_meta_columns_) {
    arrays = {rows.commit_times, rows.sequence_numbers, rows.keys, Repeated(place.partition, rows.size()),
              Repeated(place.file_name, rows.size())};
  }
  arrays.append_range(rows.values->columns());
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Column& column = schema_->columns[i];
    if (arrays[i]->type()->Equals(schema_->arrow_schema->field(static_cast<int>(i))->type())) {
      LEVADA_TRY(FromArrow(arrays[i]->ValidateFull()).While("{}", column.name));
    } else {
      arrays[i] = LEVADA_TRY(Rebuild(column, *type_->fields[i].type, *arrays[i]).While("{}", column.name));
    }
  }
  return TableRows{
      schema_, arrow::RecordBatch::Make(schema_->arrow_schema, rows.values->num_rows(), std::move(arrays))};
}

}  // namespace levada::hudi
