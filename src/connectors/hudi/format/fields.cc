#include "connectors/hudi/format/fields.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <bit>
#include <cctype>

#include "base/strings.h"

namespace levada::hudi {
namespace {

using Id = arrow::Type;

constexpr int kMostDigits = 38;

/// Too many digits for Spark become text.
TypePtr DecimalOf(int precision, int scale) {
  return precision > kMostDigits ? arrow::utf8() : arrow::decimal128(precision, scale);
}

/// The digits before and after the point of an integer or a decimal.
std::pair<int, int> DigitsOf(const arrow::DataType& type) {
  if (type.id() != Id::DECIMAL128) return {type.id() == Id::INT32 ? 10 : 19, 0};
  const auto& decimal = static_cast<const arrow::DecimalType&>(type);
  return {decimal.precision() - decimal.scale(), decimal.scale()};
}

TypePtr WiderNumber(const TypePtr& a, const TypePtr& b) {
  if (a->id() != Id::DECIMAL128 && b->id() == Id::DECIMAL128) return WiderNumber(b, a);
  if (a->id() != Id::DECIMAL128) {
    return arrow::is_floating(a->id()) || arrow::is_floating(b->id()) ? arrow::float64() : arrow::int64();
  }
  if (arrow::is_floating(b->id())) return a;
  const auto [a_whole, a_scale] = DigitsOf(*a);
  const auto [b_whole, b_scale] = DigitsOf(*b);
  const int scale = std::max(a_scale, b_scale);
  return arrow::decimal128(std::min(std::max(a_whole, b_whole) + scale, kMostDigits), scale);
}

TypePtr WiderStruct(const arrow::DataType& a, const arrow::DataType& b) {
  arrow::FieldVector fields = a.fields();
  for (const auto& field : b.fields()) {
    const int at = FindField(fields, field->name());
    if (at < 0) {
      fields.push_back(field);
    } else if (const TypePtr type = Wider(fields[at]->type(), field->type())) {
      fields[at] = fields[at]->WithType(type);
    } else {
      return nullptr;
    }
  }
  return arrow::struct_(fields);
}

Result<ArrayPtr> ConformLeaf(ArrayPtr values, const TypePtr& type) {
  const Id::type from = values->type_id();
  if (from == Id::DURATION || from == Id::TIME64) values = LEVADA_TRY_ARROW(values->View(arrow::int64()));
  // By way of its text, a number keeps the digits that it was written with, and no others.
  const bool by_text = (type->id() == Id::DECIMAL128 && !arrow::is_decimal(from)) ||
                       (type->id() == Id::DOUBLE && from == Id::DECIMAL128);
  if (by_text) values = LEVADA_TRY_ARROW(arrow::compute::Cast(*values, arrow::utf8()));
  return FromArrow(arrow::compute::Cast(*values, type));
}

/// The children of `values`, which is nested, for a struct, list or map of `type`.
Result<arrow::ArrayDataVector> ConformChildren(const arrow::ArrayData& values, const arrow::DataType& type) {
  arrow::FieldVector own = values.type->fields();
  for (auto& field : own) field = field->WithName(StoredName(field->name()));
  arrow::ArrayDataVector children;
  for (const auto& field : type.fields()) {
    const int at = type.id() == Id::STRUCT ? FindField(own, field->name()) : 0;
    const ArrayPtr child =
        at < 0 ? LEVADA_TRY_ARROW(arrow::MakeArrayOfNull(field->type(), values.offset + values.length))
               : LEVADA_TRY(Conform(arrow::MakeArray(values.child_data[at]), field->type()));
    children.push_back(child->data());
  }
  return children;
}

/// The first name of a path, and the rest. A dot may be spelled as StoredName spells it.
std::pair<std::string_view, std::string_view> SplitPath(std::string_view path) {
  for (const std::string_view dot : {".", "_x2E"}) {
    const std::size_t at = path.find(dot);
    if (at != std::string_view::npos) return {path.substr(0, at), path.substr(at + dot.size())};
  }
  return {path, ""};
}

/// The place of each field along the path. Empty if it leads nowhere.
std::vector<int> PlacesAlong(const arrow::FieldVector& fields, std::string_view path) {
  if (const int whole = FindField(fields, path); whole >= 0) return {whole};
  const auto [name, rest] = SplitPath(path);
  const int at = FindField(fields, name);
  if (at < 0 || fields[at]->type()->id() != Id::STRUCT) return {};
  std::vector<int> places = PlacesAlong(fields[at]->type()->fields(), rest);
  if (!places.empty()) places.insert(places.begin(), at);
  return places;
}

}  // namespace

TypePtr ListOf(TypePtr element) { return arrow::list(arrow::field("element", std::move(element))); }
TypePtr MapOf(TypePtr value) { return arrow::map(arrow::utf8(), std::move(value)); }
const TypePtr& MapValues(const arrow::DataType& map) { return map.field(0)->type()->field(1)->type(); }

std::string StoredName(std::string_view name) {
  std::string stored = name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ? "_" : "";
  for (std::size_t at = 0; at < name.size();) {
    const auto first = static_cast<unsigned char>(name[at++]);
    if (first == '_' || (first < 0x80 && std::isalnum(first) != 0)) {
      stored += static_cast<char>(first);
      continue;
    }
    unsigned point = first & (0x7FU >> std::countl_one(first));
    for (; at < name.size() && (name[at] & 0xC0) == 0x80; ++at) point = (point << 6) | (name[at] & 0x3F);
    stored += fmt::format("_x{:X}", point);
  }
  return stored;
}

int FindField(const arrow::FieldVector& fields, std::string_view name) {
  const auto found = std::ranges::find_if(
      fields, [&](const auto& field) { return EqualsIgnoringCase(field->name(), name); });
  return found == fields.end() ? -1 : static_cast<int>(found - fields.begin());
}

TypePtr TypeAt(const arrow::FieldVector& fields, std::string_view path) {
  TypePtr type;
  for (const int place : PlacesAlong(fields, path)) type = (type ? type->fields() : fields)[place]->type();
  return type;
}

ArrayPtr ColumnAt(const arrow::RecordBatch& rows, std::string_view path) {
  ArrayPtr values;
  for (const int place : PlacesAlong(rows.schema()->fields(), path)) {
    values = values ? static_cast<const arrow::StructArray&>(*values).GetFlattenedField(place).ValueOrDie()
                    : rows.column(place);
  }
  return values;
}

FieldsPtr ColumnsHolding(const arrow::FieldVector& fields, std::span<const std::string> paths) {
  arrow::FieldVector chosen;
  for (const std::string& path : paths) {
    const std::vector<int> places = PlacesAlong(fields, path);
    if (!places.empty() && !std::ranges::contains(chosen, fields[places[0]]))
      chosen.push_back(fields[places[0]]);
  }
  return arrow::schema(std::move(chosen));
}

TypePtr StoredType(const TypePtr& type) {
  switch (type->id()) {
    case Id::INT8:
    case Id::INT16:
    case Id::UINT8:
    case Id::UINT16:
      return arrow::int32();
    case Id::UINT32:
    case Id::DURATION:
    case Id::TIME64:
      return arrow::int64();
    case Id::UINT64:
      return DecimalOf(20, 0);
    case Id::DECIMAL64:
    case Id::DECIMAL128:
    case Id::DECIMAL256: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
      return DecimalOf(decimal.precision(), decimal.scale());
    }
    case Id::TIMESTAMP:
      return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case Id::DICTIONARY:
      return arrow::utf8();
    case Id::FIXED_SIZE_BINARY:
      return arrow::binary();
    case Id::LIST:
      return ListOf(StoredType(type->field(0)->type()));
    case Id::MAP:
      return MapOf(StoredType(MapValues(*type)));
    case Id::STRUCT: {
      arrow::FieldVector fields;
      for (const auto& field : type->fields()) {
        fields.push_back(arrow::field(StoredName(field->name()), StoredType(field->type())));
      }
      return arrow::struct_(fields);
    }
    default:
      return type;
  }
}

TypePtr Wider(const TypePtr& a, const TypePtr& b) {
  if (a->Equals(*b)) return a;
  const auto is_number = [](Id::type id) { return arrow::is_numeric(id) || arrow::is_decimal(id); };
  if (is_number(a->id()) && is_number(b->id())) return WiderNumber(a, b);
  if (a->id() != b->id()) return nullptr;
  if (a->id() == Id::TIMESTAMP) return a;  // Another writer's table keeps its unit and its zone.
  if (a->id() == Id::STRUCT) return WiderStruct(*a, *b);
  if (a->id() == Id::LIST) {
    const TypePtr element = Wider(a->field(0)->type(), b->field(0)->type());
    return element ? ListOf(element) : nullptr;
  }
  const TypePtr value = a->id() == Id::MAP ? Wider(MapValues(*a), MapValues(*b)) : nullptr;
  return value ? MapOf(value) : nullptr;
}

Result<ArrayPtr> Conform(const ArrayPtr& values, const TypePtr& type) {
  if (!arrow::is_nested(type->id()) || values->type_id() != type->id()) {
    return values->type()->Equals(*type) ? values : ConformLeaf(values, type);
  }
  // Even equal types may name a list's elements differently, which Parquet would show.
  const auto data = values->data()->Copy();
  data->child_data = LEVADA_TRY(ConformChildren(*values->data(), *type));
  data->type = type;
  return arrow::MakeArray(data);
}

Result<BatchPtr> Conform(const BatchPtr& rows, const FieldsPtr& fields) {
  if (rows->schema() == fields) return rows;
  arrow::ArrayVector columns;
  for (const auto& field : fields->fields()) {
    int at = rows->schema()->GetFieldIndex(field->name());
    if (at < 0) at = FindField(rows->schema()->fields(), field->name());
    columns.push_back(
        at < 0 ? LEVADA_TRY_ARROW(arrow::MakeArrayOfNull(field->type(), rows->num_rows()))
               : LEVADA_TRY(Conform(rows->column(at), field->type()).While("column '{}'", field->name())));
  }
  return arrow::RecordBatch::Make(fields, rows->num_rows(), std::move(columns));
}

arrow::FieldVector WithMetaColumns(const arrow::Schema& fields) {
  arrow::FieldVector all;
  for (const std::string& name : kMetaColumns) all.push_back(arrow::field(name, arrow::utf8()));
  all.append_range(fields.fields());
  return all;
}

}  // namespace levada::hudi
