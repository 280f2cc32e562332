#include "formats/avro/nested.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/type.h>

#include <algorithm>
#include <utility>

#include "formats/avro/arrow_status.h"
#include "formats/avro/json_walk.h"
#include "formats/avro/leaf.h"

namespace levada::avro {
namespace {

std::shared_ptr<arrow::Field> ArrowFieldOf(const std::string& name, const Type& type) {
  return arrow::field(name, ArrowTypeOf(type), IsNullable(type));
}

bool HasWideUnion(const Type& type) {
  if (WithoutNull(type).kind == Kind::kUnion) return true;
  return std::ranges::any_of(type.fields, [](const Field& field) { return HasWideUnion(*field.type); }) ||
         std::ranges::any_of(type.children, [](const TypePtr& child) { return HasWideUnion(*child); });
}

/// An output (see json_walk.h) that appends to a builder of the ArrowTypeOf the value.
struct ArrowOutput {
  [[nodiscard]] Result<void> Value(const Type& type, const Leaf& leaf) const {
    return FromArrow(type.kind == Kind::kNull ? builder->AppendNull() : Append(type, leaf));
  }
  static void Branch(std::size_t /*index*/) {}

  void Open(const Type& type) const {
    if (type.kind == Kind::kRecord) *status &= As<arrow::StructBuilder>().Append();
    if (type.kind == Kind::kArray) *status &= As<arrow::ListBuilder>().Append();
    if (type.kind == Kind::kMap) *status &= As<arrow::MapBuilder>().Append();
  }

  [[nodiscard]] ArrowOutput Part(const Type& type, std::size_t index, std::string_view name) const {
    if (type.kind == Kind::kRecord) return {builder->child(static_cast<int>(index)), status};
    if (type.kind == Kind::kArray) return {As<arrow::ListBuilder>().value_builder(), status};
    *status &= static_cast<arrow::BinaryBuilder*>(As<arrow::MapBuilder>().key_builder())->Append(name);
    return {As<arrow::MapBuilder>().item_builder(), status};
  }
  static void Close(const Type& /*type*/, std::size_t /*parts*/) {}

  template <typename Builder>
  [[nodiscard]] Builder& As() const {
    return *static_cast<Builder*>(builder);
  }

  [[nodiscard]] arrow::Status Append(const Type& type, const Leaf& leaf) const {
    const std::int64_t count = UnitOf(type) == 1 ? leaf.integer : leaf.integer / 1000;
    switch (type.logical) {
      case Logical::kNone:
      case Logical::kJson:
        break;
      case Logical::kDecimal:
        return As<arrow::FixedSizeBinaryBuilder>().Append(reinterpret_cast<const char*>(&leaf.decimal));
      case Logical::kDate:
        return As<arrow::Date32Builder>().Append(static_cast<std::int32_t>(count));
      case Logical::kTimeMillis:
      case Logical::kTimeMicros:
        return As<arrow::Time64Builder>().Append(leaf.integer);
      default:
        return As<arrow::TimestampBuilder>().Append(count);
    }
    switch (type.kind) {
      case Kind::kBoolean:
        return As<arrow::BooleanBuilder>().Append(count != 0);
      case Kind::kInt:
        return As<arrow::Int32Builder>().Append(static_cast<std::int32_t>(count));
      case Kind::kLong:
        return As<arrow::Int64Builder>().Append(count);
      case Kind::kFloat:
        return As<arrow::FloatBuilder>().Append(static_cast<float>(leaf.real));
      case Kind::kDouble:
        return As<arrow::DoubleBuilder>().Append(leaf.real);
      case Kind::kFixed:
        return As<arrow::FixedSizeBinaryBuilder>().Append(leaf.bytes.data());
      default:
        return As<arrow::BinaryBuilder>().Append(leaf.bytes);
    }
  }

  arrow::ArrayBuilder* builder;
  arrow::Status* status;  ///< Of the steps that return none.
};

}  // namespace

std::shared_ptr<arrow::DataType> ArrowTypeOf(const Type& type) {
  if (const Type& only = WithoutNull(type); &only != &type) return ArrowTypeOf(only);
  const arrow::TimeUnit::type unit = UnitOf(type) == 1 ? arrow::TimeUnit::MICRO : arrow::TimeUnit::MILLI;
  switch (type.logical) {
    case Logical::kDecimal:
      return (type.precision <= kDigitsOfInt128 ? arrow::decimal128 : arrow::decimal256)(type.precision,
                                                                                         type.scale);
    case Logical::kDate:
      return arrow::date32();
    case Logical::kTimeMillis:
    case Logical::kTimeMicros:
      return arrow::time64(arrow::TimeUnit::MICRO);
    case Logical::kTimestampMillis:
    case Logical::kTimestampMicros:
      return arrow::timestamp(unit, "UTC");
    case Logical::kLocalTimestampMillis:
    case Logical::kLocalTimestampMicros:
      return arrow::timestamp(unit);
    case Logical::kNone:
    case Logical::kJson:
      break;
  }
  switch (type.kind) {
    case Kind::kNull:
      return arrow::null();
    case Kind::kBoolean:
      return arrow::boolean();
    case Kind::kInt:
      return arrow::int32();
    case Kind::kLong:
      return arrow::int64();
    case Kind::kFloat:
      return arrow::float32();
    case Kind::kDouble:
      return arrow::float64();
    case Kind::kBytes:
      return arrow::binary();
    case Kind::kFixed:
      return arrow::fixed_size_binary(static_cast<std::int32_t>(type.size));
    case Kind::kString:
    case Kind::kEnum:
    case Kind::kUnion:
      return arrow::utf8();
    case Kind::kArray:
      return arrow::list(ArrowFieldOf("element", type.item()));
    case Kind::kMap:
      return arrow::map(arrow::utf8(), ArrowFieldOf("value", type.item()));
    case Kind::kRecord:
      break;
  }
  arrow::FieldVector fields;
  for (const Field& field : type.fields) fields.push_back(ArrowFieldOf(field.name, *field.type));
  return arrow::struct_(fields);
}

Result<std::shared_ptr<arrow::Array>> DocumentsToArrow(const Type& type, const ColumnView& documents,
                                                       std::size_t count) {
  if (HasWideUnion(type)) return Fail(ErrorKind::kConfig, "a union of several types cannot be a column");
  const std::unique_ptr<arrow::ArrayBuilder> builder =
      LEVADA_TRY(FromArrow(arrow::MakeBuilder(ArrowTypeOf(type))));
  arrow::Status status = builder->Reserve(static_cast<std::int64_t>(count));
  for (std::size_t image = 0; image < count && status.ok(); ++image) {
    if (documents.HasValue(image)) {
      JsonReader in(documents.BytesAt(image));
      LEVADA_TRY(Walk(type, in, {.extra = ExtraFields::kDrop}, ArrowOutput{builder.get(), &status}));
    } else {
      status = builder->AppendNull();
    }
  }
  LEVADA_TRY(FromArrow(status));
  return FromArrow(builder->Finish());
}

}  // namespace levada::avro
