#include "model/table_schema.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/type.h>

#include <utility>

namespace levada {
namespace {

std::shared_ptr<arrow::DataType> DecimalType(const Column& column) {
  const int scale = column.scale.value_or(0);
  switch (FixedWidth(column)) {
    case 8:
      return arrow::decimal64(column.precision, scale);
    case 16:
      return arrow::decimal128(column.precision, scale);
    default:
      return arrow::decimal256(column.precision, scale);
  }
}

std::shared_ptr<arrow::DataType> ArrowType(const Column& column) {
  using enum ValueType;
  switch (column.type) {
    case kInt8:
      return arrow::int8();
    case kInt16:
    case kYear:
      return arrow::int16();
    case kInt32:
      return arrow::int32();
    case kInt64:
      return arrow::int64();
    case kUInt8:
      return arrow::uint8();
    case kUInt16:
      return arrow::uint16();
    case kUInt32:
      return arrow::uint32();
    case kUInt64:
    case kBit:
      return arrow::uint64();
    case kFloat:
      return arrow::float32();
    case kDouble:
      return arrow::float64();
    case kDecimal:
      return DecimalType(column);
    case kDate:
      return arrow::date32();
    case kTime:
      return arrow::duration(arrow::TimeUnit::MICRO);
    case kDateTime:
      return arrow::timestamp(arrow::TimeUnit::MICRO);
    case kTimestamp:
      return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case kEnum:
      return arrow::dictionary(arrow::uint16(), arrow::utf8());
    case kSet:
    case kText:
    case kJson:
      return arrow::utf8();
    case kBytes:
    case kGeometry:
    case kVector:
      return arrow::binary();
  }
  std::unreachable();
}

/// The invalid value, "", and then the labels.
std::shared_ptr<arrow::ArrayData> Dictionary(const std::vector<std::string>& labels) {
  std::vector<std::int32_t> offsets{0, 0};
  std::string text;
  for (const std::string& label : labels) {
    text += label;
    offsets.push_back(static_cast<std::int32_t>(text.size()));
  }
  return arrow::ArrayData::Make(
      arrow::utf8(), std::ssize(labels) + 1,
      {nullptr, arrow::Buffer::FromVector(std::move(offsets)), arrow::Buffer::FromString(std::move(text))},
      0);
}

}  // namespace

SchemaPtr TableSchema::Make(TableName name, std::vector<Column> columns, std::vector<std::size_t> key,
                            std::vector<ForeignKey> foreign_keys) {
  arrow::FieldVector fields;
  std::vector<std::shared_ptr<arrow::ArrayData>> dictionaries;
  fields.reserve(columns.size());
  dictionaries.reserve(columns.size());
  for (const Column& column : columns) {
    fields.push_back(arrow::field(column.name, ArrowType(column)));
    dictionaries.push_back(column.type == ValueType::kEnum ? Dictionary(column.labels) : nullptr);
  }
  return std::make_shared<const TableSchema>(std::move(name), std::move(columns), std::move(key),
                                             std::move(foreign_keys), arrow::schema(std::move(fields)),
                                             std::move(dictionaries));
}

std::size_t FixedWidth(const Column& column) {
  using enum ValueType;
  switch (column.type) {
    case kInt8:
    case kUInt8:
      return 1;
    case kInt16:
    case kUInt16:
    case kYear:
    case kEnum:
      return 2;
    case kInt32:
    case kUInt32:
    case kFloat:
    case kDate:
      return 4;
    case kInt64:
    case kUInt64:
    case kDouble:
    case kBit:
    case kTime:
    case kDateTime:
    case kTimestamp:
      return 8;
    case kDecimal:
      if (column.precision <= arrow::Decimal64Type::kMaxPrecision) return 8;
      return column.precision <= arrow::Decimal128Type::kMaxPrecision ? 16 : 32;
    case kSet:
    case kText:
    case kJson:
    case kBytes:
    case kGeometry:
    case kVector:
      return 0;
  }
  std::unreachable();
}

}  // namespace levada
