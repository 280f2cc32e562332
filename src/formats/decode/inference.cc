#include "formats/decode/inference.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/json_reader.h"
#include "formats/avro/json_walk.h"

namespace levada::decode {
namespace {

using avro::Kind;
using avro::Type;
using avro::TypePtr;
using enum ErrorKind;

constexpr std::int64_t kMemoryVersion = 1;

/// More suggests an object that is used as a map, whose every key would be a column.
constexpr std::size_t kMostFields = 1000;

/// Each level is a union and a record, and the schema must parse again.
constexpr int kMostLevels = (avro::kMaxDepth / 2) - 2;

std::size_t CountFields(const Type& type) {
  std::size_t count = type.fields.size();
  for (const avro::Field& field : type.fields) count += CountFields(*field.type);
  for (const TypePtr& child : type.children) count += CountFields(*child);
  return count;
}

class Grower {
 public:
  Grower(std::string_view json, Nesting nesting) : in_(json), nesting_(nesting) {}

  Result<TypePtr> GrowRow(const TypePtr& record) {
    if (in_.Peek() != '{') return avro::Unexpected(*record, in_);
    TypePtr grown = LEVADA_TRY(GrowRecord(record, record->name, 0));
    LEVADA_TRY(in_.Finish());
    if (grown != record && CountFields(*grown) > kMostFields) return TooManyFields();
    return grown;
  }

 private:
  static Error TooManyFields() {
    return Fail(kBadData, "the inferred schema would have more than {} fields", kMostFields)
        .Hint("give a schema, in which an object whose keys vary is a map");
  }

  Result<TypePtr> GrowNullable(const TypePtr& type, const std::string& place, int level) {
    if (level > kMostLevels) return Fail(kBadData, "nests deeper than {}, so it needs a schema", kMostLevels);
    TypePtr grown = LEVADA_TRY(GrowValue(KnownOf(type), place, level));
    return grown == KnownOf(type) ? type : avro::Nullable(std::move(grown));
  }

  Result<TypePtr> GrowValue(const TypePtr& known, const std::string& place, int level) {
    static const TypePtr kString = avro::Primitive(Kind::kString);
    static const TypePtr kJson = avro::Primitive(Kind::kString, avro::Logical::kJson);
    const char first = in_.Peek();
    const bool is_new = known->kind == Kind::kNull;
    const bool is_nested = first == '{' || first == '[';
    if (nesting_ == Nesting::kTyped && first == '{' && (is_new || known->kind == Kind::kRecord)) {
      return GrowRecord(known, place, level);
    }
    if (nesting_ == Nesting::kTyped && first == '[' && (is_new || known->kind == Kind::kArray)) {
      return GrowArray(known, place, level);
    }

    const std::string_view found = in_.DescribeNext();
    const std::string_view value = LEVADA_TRY(in_.TakeValue());
    if (first == 'n' || known->logical == avro::Logical::kJson) return known;
    if (first == '"' && (is_new || known->kind == Kind::kString)) return is_new ? kString : known;
    if (!is_nested && first != '"') {
      if (TypePtr grown = GrowToWord(known, value)) return grown;
    }
    if (nesting_ == Nesting::kJson) return kJson;
    return Fail(kBadData, "is {}, which does not fit the {} inferred so far", found, Describe(*known))
        .Hint("give a schema, which may have a union there; or give the pipeline dead_letters");
  }

  Result<TypePtr> GrowArray(const TypePtr& known, const std::string& place, int level) {
    TypePtr item = known->children.empty() ? known : known->children.front();
    LEVADA_TRY(in_.TakeArray([&]() -> Result<void> {
      item = LEVADA_TRY(GrowNullable(item, place, level + 1));
      return {};
    }));
    if (!known->children.empty() && item == known->children.front()) return known;
    return avro::Make({.kind = Kind::kArray, .children = {item}});
  }

  /// A record is named after the numbers of the fields that lead to it.
  Result<TypePtr> GrowRecord(const TypePtr& known, const std::string& place, int level) {
    Type record{.kind = Kind::kRecord, .name = place, .fields = known->fields};
    bool changed = known->kind != Kind::kRecord;
    LEVADA_TRY(in_.TakeObject([&](std::string_view name) -> Result<void> {
      // What `known` lacks can only be among the fields that follow its own.
      auto field = std::ranges::find(
          record.fields.begin() + static_cast<std::ptrdiff_t>(avro::FindField(*known, name)),
          record.fields.end(), name, &avro::Field::name);
      if (field == record.fields.end()) {
        if (record.fields.size() == kMostFields) return TooManyFields();
        field = record.fields.insert(field, {std::string(name), avro::Primitive(Kind::kNull)});
        changed = true;
      }
      const std::string inner = fmt::format("{}.f{}", place, field - record.fields.begin());
      TypePtr grown = LEVADA_TRY(GrowNullable(field->type, inner, level + 1).While("field {}", field->name));
      changed |= grown != field->type;
      field->type = std::move(grown);
      return {};
    }));
    if (!changed) return known;
    return avro::Make(std::move(record));
  }

  JsonReader in_;
  Nesting nesting_;
};

bool Holds(const Type& type, std::string_view word) {
  avro::Leaf leaf;
  return avro::ParseWord(type, word, kInferredRules, leaf).has_value();
}

/// What a number or a boolean may be inferred as, the narrowest first.
std::span<const TypePtr> WordTypes() {
  static const std::array kTypes{
      avro::Primitive(Kind::kBoolean), avro::Primitive(Kind::kLong), avro::Decimal(38, 0),
      avro::Primitive(Kind::kDouble),  avro::Decimal(38, 18),        avro::Decimal(76, 38)};
  return kTypes;
}

/// Whether a number of the type `known` may grow to `type`, which is one of those.
bool Widens(const Type& known, const Type& type) {
  return (known.kind == Kind::kLong && type.kind != Kind::kBoolean) ||
         (known.kind == Kind::kDouble && type.scale > 0) ||
         (known.precision > 0 && type.scale >= known.scale &&
          type.precision - type.scale >= known.precision - known.scale);
}

TypePtr UniteLeaves(const TypePtr& first, const TypePtr& second) {
  for (const TypePtr& type : WordTypes()) {
    const auto fits = [&](const Type& known) {
      return Widens(known, *type) || Describe(known) == Describe(*type);
    };
    if (fits(*first) && fits(*second)) return type;
  }
  return second->logical == avro::Logical::kJson ? second : first;
}

/// What the records that gave `first`, and then those that gave `second`, give together. Where the two are of
/// different kinds the first stays, and the later records meet it as they would in one stream.
TypePtr Unite(const TypePtr& first, const TypePtr& second, const std::string& place) {
  static const TypePtr kNull = avro::Primitive(Kind::kNull);
  const auto nullable = [](const TypePtr& a, const TypePtr& b, const std::string& inner) {
    TypePtr united = Unite(KnownOf(a), KnownOf(b), inner);
    return united->kind == Kind::kNull ? united : avro::Nullable(std::move(united));
  };
  const bool is_new = first->kind == Kind::kNull;
  if (second->is_leaf()) return is_new ? second : UniteLeaves(first, second);
  if (!is_new && first->kind != second->kind) return first;
  if (second->kind == Kind::kArray) {
    const TypePtr item = nullable(is_new ? kNull : first->children.front(), second->children.front(), place);
    return avro::Make({.kind = Kind::kArray, .children = {item}});
  }
  Type record{.kind = Kind::kRecord, .name = place, .fields = first->fields};
  for (const avro::Field& other : second->fields) {
    auto field = std::ranges::find(record.fields, other.name, &avro::Field::name);
    if (field == record.fields.end()) field = record.fields.insert(field, {other.name, kNull});
    field->type =
        nullable(field->type, other.type, fmt::format("{}.f{}", place, field - record.fields.begin()));
  }
  return avro::Make(std::move(record));
}

}  // namespace

const TypePtr& KnownOf(const TypePtr& nullable) {
  return nullable->kind == Kind::kUnion ? nullable->children.back() : nullable;
}

TypePtr GrowToWord(const TypePtr& known, std::string_view word) {
  const bool is_new = known->kind == Kind::kNull;
  const bool is_integer = word.find_first_of(".eE") == std::string_view::npos;
  const bool was_integer = known->kind == Kind::kLong || (known->precision > 0 && known->scale == 0);
  if (!is_new && (is_integer || !was_integer) && Holds(*known, word)) return known;

  for (const TypePtr& type : WordTypes()) {
    const bool takes_only_integers = type->kind == Kind::kLong || (type->precision > 0 && type->scale == 0);
    const bool holds_known = is_new || Widens(*known, *type);
    if (holds_known && (is_integer || !takes_only_integers) && Holds(*type, word)) return type;
  }
  return nullptr;
}

bool MayRound(const Type& before, const Type& after) {
  const Type& old = avro::WithoutNull(before);
  const Type& now = avro::WithoutNull(after);
  if (old.kind != now.kind) return old.kind == Kind::kLong && now.kind == Kind::kDouble;
  for (std::size_t i = 0; i < old.fields.size(); ++i) {
    if (MayRound(*old.fields[i].type, *now.fields[i].type)) return true;
  }
  return old.kind == Kind::kArray && MayRound(old.item(), now.item());
}

Result<TypePtr> Grow(const TypePtr& record, std::string_view json, Nesting nesting) {
  return Grower(json, nesting).GrowRow(record);
}

Result<InferredTypes> InferredTypes::From(const std::optional<Checkpoint>& checkpoint) {
  InferredTypes inferred;
  if (!checkpoint) return inferred;
  const auto blob = checkpoint->blobs.find(std::string(kBlobName));
  if (blob == checkpoint->blobs.end()) return inferred;

  const JsonObject memory = LEVADA_TRY(JsonObject::Parse(blob->second->bytes));
  if (memory.Integer("version") != kMemoryVersion) {
    return Fail(kConfig, "the inferred schemas were saved by a newer levada");
  }
  const std::vector<std::string_view> tables = LEVADA_TRY(JsonItems(memory.Get("tables").value_or("")));
  for (const std::string_view item : tables) {
    const JsonObject table = LEVADA_TRY(JsonObject::Parse(item));
    inferred.Set({table.Text("database").value_or(""), table.Text("table").value_or("")},
                 LEVADA_TRY(avro::ParseSchema(table.Get("schema").value_or(""))));
  }
  return inferred;
}

Result<void> InferredTypes::Join(Checkpoint& known, const Checkpoint& learned) {
  InferredTypes all = LEVADA_TRY(From(known));
  for (const auto& [table, type] : LEVADA_TRY(From(learned)).types_)
    all.Set(table, Unite(all.Of(table), type, all.Of(table)->name));
  if (std::shared_ptr<const Blob> blob = all.blob()) known.blobs[std::string(kBlobName)] = std::move(blob);
  return {};
}

const TypePtr& InferredTypes::Of(const TableName& table) const {
  static const TypePtr kEmpty = avro::Make({.kind = Kind::kRecord, .name = "row"});
  const auto known = types_.find(table);
  return known == types_.end() ? kEmpty : known->second;
}

void InferredTypes::Set(const TableName& table, TypePtr record) {
  if (record == Of(table)) return;
  types_[table] = std::move(record);
  blob_.reset();
}

std::shared_ptr<const Blob> InferredTypes::blob() {
  if (blob_ || types_.empty()) return blob_;
  ByteBuffer out;
  out.Append(fmt::format(R"({{"version":{},"tables":[)", kMemoryVersion));
  for (const auto& [table, type] : types_) {
    out.Append(out.view().ends_with('[') ? R"({"database":)" : R"(,{"database":)");
    AppendJsonString(table.database, out);
    out.Append(R"(,"table":)");
    AppendJsonString(table.table, out);
    out.Append(fmt::format(R"(,"schema":{}}})", avro::PrintSchema(*type)));
  }
  out.Append("]}");
  return blob_ = Blob::Make(std::string(out.view()));
}

}  // namespace levada::decode
