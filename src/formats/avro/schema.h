#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace levada::avro {

enum class Kind : std::uint8_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kFixed,
  kEnum,
  kRecord,
  kArray,
  kMap,
  kUnion,
};

/// Any other logical type, such as timestamp-nanos, is read as the type beneath it.
enum class Logical : std::uint8_t {
  kNone,
  kDecimal,
  kDate,
  kTimeMillis,
  kTimeMicros,
  kTimestampMillis,
  kTimestampMicros,
  kLocalTimestampMillis,
  kLocalTimestampMicros,
  kJson,  ///< Our own: a string that holds any JSON document.
};

struct FieldIndex;
struct Type;
using TypePtr = std::shared_ptr<const Type>;

struct Field {
  std::string name;
  TypePtr type;
  std::optional<std::string> default_json;  ///< As a schema spells it.
  std::vector<std::string> aliases;
};

/// An Avro schema, or a part of one. It never contains itself.
struct Type {
  Kind kind = Kind::kNull;
  Logical logical = Logical::kNone;
  std::string name;      ///< The full name of a record, enum or fixed.
  std::size_t size = 0;  ///< Of a fixed.
  int precision = 0;     ///< Of a decimal.
  int scale = 0;
  std::vector<Field> fields;
  std::vector<std::string> symbols;
  std::optional<std::string> default_symbol;
  std::vector<TypePtr> children;  ///< A union's branches, or the one type of an array's or map's values.
  bool has_plain_names = false;   ///< JSON escapes nothing in its fields' names. Make sets this.
  std::shared_ptr<const FieldIndex> field_index;  ///< For FindField. Make sets this too.

  [[nodiscard]] bool is_leaf() const { return kind < Kind::kRecord; }
  [[nodiscard]] const Type& item() const { return *children.front(); }
};

inline constexpr int kMaxDepth = 64;
inline constexpr int kMaxDecimalDigits = 76;

/// Fails, with kBadData, on a schema that is not valid, is recursive, or nests deeper than kMaxDepth.
Result<TypePtr> ParseSchema(std::string_view json);

/// Self-contained JSON on one line. Comments and unknown attributes are not kept.
std::string PrintSchema(const Type& type);

/// What a message calls the type: "long", "decimal(10,2)", "record".
std::string Describe(const Type& type);

TypePtr Make(Type type);
TypePtr Primitive(Kind kind, Logical logical = Logical::kNone);

/// The index of the field that has this name, or else this alias, or else the number of fields. It is
/// quickest if that is `hint`. `record` must be as Make gave it.
std::size_t FindField(const Type& record, std::string_view name, std::size_t hint = 0);

/// On bytes; or with a name, on the least fixed that holds it.
TypePtr Decimal(int precision, int scale, std::string fixed_name = "");

/// The union of null and `type`, or `type` itself if it allows null.
TypePtr Nullable(TypePtr type);
bool IsNullable(const Type& type);

const Type& WithoutNull(const Type&& type) = delete;

/// The other branch of a union of null and one type. Any other type is returned as it is.
inline const Type& WithoutNull(const Type& type) {
  if (type.kind != Kind::kUnion || type.children.size() > 2) return type;
  if (type.children.size() == 1 || type.children[0]->kind == Kind::kNull) return *type.children.back();
  return type.children[1]->kind == Kind::kNull ? *type.children[0] : type;
}

}  // namespace levada::avro
