#include "transforms/duckdb_nested.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "formats/avro/columns.h"
#include "formats/avro/json_walk.h"
#include "model/source_types.h"
#include "transforms/duckdb_statement.h"

namespace levada::transforms::duckdb {
namespace {

using avro::Kind;
using avro::Logical;

struct LeafForm {
  TypeId id;
  std::size_t width;  ///< 0 for text and bytes.
};

LeafForm FormOf(const avro::Type& type) {
  if (type.logical == Logical::kDecimal) {
    const int digits = type.precision;
    return {TypeId::kDecimal, digits <= 4 ? 2U : digits <= 9 ? 4U : digits <= 18 ? 8U : 16U};
  }
  if (type.logical == Logical::kDate) return {TypeId::kDate, 4};
  if (type.logical >= Logical::kTimestampMillis && type.logical < Logical::kJson)
    return {TypeId::kTimestamp, 8};
  switch (type.kind) {
    case Kind::kBoolean:
      return {TypeId::kBoolean, 1};
    case Kind::kNull:
    case Kind::kInt:
      return {TypeId::kInteger, 4};
    case Kind::kLong:
      return {TypeId::kBigInt, 8};
    case Kind::kFloat:
      return {TypeId::kFloat, 4};
    case Kind::kDouble:
      return {TypeId::kDouble, 8};
    case Kind::kBytes:
    case Kind::kFixed:
      return {TypeId::kBlob, 0};
    default:
      return {TypeId::kVarchar, 0};
  }
}

/// A vector, with those of its fields, of its items, or of its keys and values.
struct Node {
  Node(const avro::Type& nullable, Vector* its_vector)
      : type(&avro::WithoutNull(nullable)), vector(its_vector) {
    static const avro::TypePtr kKey = avro::Primitive(Kind::kString);
    for (std::size_t i = 0; i < type->fields.size(); ++i) {
      parts.emplace_back(*type->fields[i].type, Call().struct_vector_get_child(vector, i));
    }
    if (type->kind == Kind::kArray) parts.emplace_back(type->item(), Call().list_vector_get_child(vector));
    if (type->kind == Kind::kMap) {
      Vector* entries = Call().list_vector_get_child(vector);
      parts.emplace_back(*kKey, Call().struct_vector_get_child(entries, 0));
      parts.emplace_back(type->item(), Call().struct_vector_get_child(entries, 1));
    }
  }

  /// Asked for each time, since a list's items move as they grow.
  [[nodiscard]] char* data() const { return static_cast<char*>(Call().vector_get_data(vector)); }
  [[nodiscard]] ListEntry& entry(Index row) const { return reinterpret_cast<ListEntry*>(data())[row]; }

  void Clear(Index row) const {
    SetNull(vector, row);
    if (type->kind != Kind::kRecord) return;
    for (const Node& part : parts) part.Clear(row);
  }

  const avro::Type* type;
  Vector* vector;
  std::vector<Node> parts;
};

/// An output (see json_walk.h) that sets one value of a vector.
struct VectorOutput {
  [[nodiscard]] Result<void> Value(const avro::Type& type, const avro::Leaf& leaf) const {
    const auto [id, width] = FormOf(type);
    if (type.kind == Kind::kNull) {
      node->Clear(row);
    } else if (width == 0) {
      Call().vector_assign_string_element_len(node->vector, row, leaf.bytes.data(), leaf.bytes.size());
    } else {
      const auto narrow = static_cast<float>(leaf.real);
      const void* from = &leaf.integer;
      if (id == TypeId::kDecimal) from = &leaf.decimal;
      if (id == TypeId::kDouble) from = &leaf.real;
      if (id == TypeId::kFloat) from = &narrow;
      std::memcpy(node->data() + (row * width), from, width);
    }
    return {};
  }
  static void Branch(std::size_t /*index*/) {}

  void Open(const avro::Type& type) const {
    if (type.kind != Kind::kRecord) node->entry(row) = {.offset = Call().list_vector_get_size(node->vector)};
  }

  [[nodiscard]] VectorOutput Part(const avro::Type& type, std::size_t index, std::string_view name) const {
    if (type.kind == Kind::kRecord) return {&node->parts[index], row};
    const Index item = node->entry(row).offset + node->entry(row).length++;
    Call().list_vector_reserve(node->vector, item + 1);
    Call().list_vector_set_size(node->vector, item + 1);
    if (type.kind == Kind::kMap) {
      Call().vector_assign_string_element_len(node->parts[0].vector, item, name.data(), name.size());
    }
    return {&node->parts.back(), item};
  }
  static void Close(const avro::Type& /*type*/, std::size_t /*parts*/) {}

  const Node* node;
  Index row;
};

void PrintLeaf(const avro::Type& type, const ResultVector& values, Index row, ByteBuffer& out) {
  const auto [id, width] = FormOf(type);
  avro::Leaf leaf{.bytes = values.At(row, width)};
  if (id == TypeId::kDouble) {
    leaf.real = levada::Load<double>(leaf.bytes.data());
  } else if (id == TypeId::kFloat) {
    leaf.real = levada::Load<float>(leaf.bytes.data());
  } else if (width > 0) {
    leaf.decimal = avro::Widen(leaf.bytes);
    leaf.integer = static_cast<std::int64_t>(leaf.decimal.words[0]);
  }
  avro::PrintLeaf(type, leaf, out);
}

void Print(const Node& node, Index row, ByteBuffer& out) {
  const avro::Type& type = *node.type;
  const ResultVector values(node.vector);
  if (!values.HasValue(row)) return out.Append("null");
  if (type.is_leaf()) return PrintLeaf(type, values, row, out);
  const avro::DocumentOutput document{&out};
  document.Open(type);
  for (std::size_t i = 0; i < type.fields.size(); ++i) {
    Print(node.parts[i], row, *document.Part(type, i, type.fields[i].name).out);
  }
  const ListEntry items = type.kind == Kind::kRecord ? ListEntry{} : node.entry(row);
  for (Index i = 0; i < items.length; ++i) {
    const Index item = items.offset + i;
    const std::string_view key =
        type.kind == Kind::kMap ? ResultVector(node.parts[0].vector).At(item, 0) : "";
    Print(node.parts.back(), item, *document.Part(type, i, key).out);
  }
  document.Close(type, 0);
}

}  // namespace

avro::TypePtr NestedTypeOf(const Column& column) {
  return source_types::IsNested(column) ? avro::TypeOf(column, "row").value_or(nullptr) : nullptr;
}

LogicalType* NewNestedType(const avro::Type& nullable) {
  const avro::Type& type = avro::WithoutNull(nullable);
  if (type.logical == Logical::kDecimal) {
    return Call().create_decimal_type(std::min(type.precision, kMostDigits),
                                      std::min(type.scale, kMostDigits));
  }
  if (type.is_leaf()) return Call().create_logical_type(FormOf(type).id);

  std::vector<LogicalType*> parts;
  std::vector<const char*> names;
  for (const avro::Field& field : type.fields) {
    parts.push_back(NewNestedType(*field.type));
    names.push_back(field.name.c_str());
  }
  if (type.kind == Kind::kMap) parts.push_back(Call().create_logical_type(TypeId::kVarchar));
  if (type.kind != Kind::kRecord) parts.push_back(NewNestedType(type.item()));
  LogicalType* made = type.kind == Kind::kArray ? Call().create_list_type(parts[0])
                      : type.kind == Kind::kMap
                          ? Call().create_map_type(parts[0], parts[1])
                          : Call().create_struct_type(parts.data(), names.data(), parts.size());
  for (LogicalType*& part : parts) Call().destroy_logical_type(&part);
  return made;
}

Result<void> FillNested(const avro::Type& type, const ColumnView& documents,
                        std::span<const LiveImage> images, Vector* vector) {
  const Node root(type, vector);
  for (Index row = 0; row < images.size(); ++row) {
    if (!documents.HasValue(images[row].image)) {
      root.Clear(row);
      continue;
    }
    JsonReader in(documents.BytesAt(images[row].image));
    LEVADA_TRY(avro::Walk(type, in, {.extra = avro::ExtraFields::kDrop}, VectorOutput{&root, row}));
  }
  return {};
}

void AppendDocuments(const avro::Type& type, Vector* vector, std::size_t count, std::size_t first_image,
                     ColumnBuilder& column) {
  const Node root(type, vector);
  const ResultVector values(vector);
  for (Index row = 0; row < count; ++row) {
    if (values.HasValue(row)) {
      Print(root, row, column.bytes());
      column.EndValue(first_image + row);
    } else {
      column.SetNull(first_image + row);
    }
  }
}

}  // namespace levada::transforms::duckdb
