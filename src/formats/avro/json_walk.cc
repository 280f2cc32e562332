#include "formats/avro/json_walk.h"

#include <algorithm>

#include "formats/avro/binary.h"
#include "formats/avro/documents.h"

namespace levada::avro {
namespace {

using enum ErrorKind;

/// Names come from the data, so a message shows only their start.
constexpr std::size_t kShownNameLength = 100;

struct DatumOutput {
  [[nodiscard]] Result<void> Value(const Type& type, const Leaf& leaf) const {
    WriteLeaf(type, leaf, *out);
    return {};
  }
  void Branch(std::size_t index) const { WriteLong(*out, static_cast<std::int64_t>(index)); }
  void Open(const Type& /*type*/) { start = out->size(); }
  [[nodiscard]] DatumOutput Part(const Type& type, std::size_t /*index*/, std::string_view name) const {
    if (type.kind == Kind::kMap) WriteBytes(*out, name);
    return *this;
  }

  /// Items are one block, whose count is known only now.
  void Close(const Type& type, std::size_t parts) const {
    if (type.kind == Kind::kRecord) return;
    if (parts > 0) {
      const std::size_t end = out->size();
      WriteLong(*out, static_cast<std::int64_t>(parts));
      std::rotate(out->data() + start, out->data() + end, out->data() + out->size());
    }
    WriteLong(*out, 0);
  }

  ByteBuffer* out;
  std::size_t start = 0;
};

/// The branch that an object of one member names.
std::optional<std::size_t> FindTag(const Type& type, JsonReader in) {
  const Result<JsonObject> object = JsonObject::Parse(in.TakeValue().value_or(""));
  if (!object || object->members.size() != 1) return std::nullopt;
  for (std::size_t i = 0; i < type.children.size(); ++i) {
    const Type& branch = *type.children[i];
    const std::string tag = branch.name.empty() ? Describe({.kind = branch.kind}) : branch.name;
    if (object->members[0].first == tag) return i;
  }
  return std::nullopt;
}

}  // namespace

Error NotInSchema(std::string_view field) {
  return Fail(kBadData, "field {:.{}} is not in the schema", field, kShownNameLength)
      .Hint("add it to the schema, or set extra_fields=drop");
}

Result<std::string_view> DefaultOf(const Field& field) {
  if (field.default_json) return *field.default_json;
  if (IsNullable(*field.type)) return "null";
  return Fail(kBadData, "field {} is missing, and has no default", field.name);
}

Error Unexpected(const Type& type, JsonReader in) {
  const std::string_view found = in.DescribeNext();
  Result<std::string_view> value = in.TakeValue();
  return value ? Unexpected(type, found) : std::move(value).error();
}

Result<void> TakeLeaf(const Type& type, JsonReader& in, const JsonRules& rules, Leaf& leaf,
                      std::string& scratch) {
  if (type.logical == Logical::kJson && !rules.quoted_json) [[unlikely]] {
    leaf.bytes = LEVADA_TRY(in.TakeValue());
    return CheckText(type, leaf);
  }
  std::string_view text;
  const char first = in.Peek();
  if (first == '"') {
    return in.TakeString(text, scratch) ? ParseQuoted(type, text, rules, leaf, scratch) : in.Invalid();
  }
  if (first == '{' || first == '[' || (first == 'n') != (type.kind == Kind::kNull))
    return Unexpected(type, in);
  if (!in.TakeWord(text)) return in.Invalid();
  return first == 'n' ? Result<void>() : ParseWord(type, text, rules, leaf);
}

Result<void> TakeRemainingMembers(const Type& record, std::size_t first, JsonReader& in,
                                  const JsonRules& rules, std::span<std::string_view> values) {
  std::size_t hint = first;
  std::string scratch;
  do {
    std::string_view name;
    if (!in.TakeName(name, scratch)) return in.Invalid();
    const std::string_view value = LEVADA_TRY(in.TakeValue());
    const std::size_t index = FindField(record, name, hint);
    if (index == record.fields.size()) {
      if (rules.extra == ExtraFields::kDrop) continue;
      return NotInSchema(name);
    }
    if (index < first || !values[index - first].empty())
      return Fail(kBadData, "field {} is there twice", name);
    values[index - first] = value;
    hint = index + 1;
  } while (in.Take(','));
  return in.Take('}') ? Result<void>() : in.Invalid();
}

Result<Choice> ChooseBranch(const Type& type, JsonReader& in, const JsonRules& rules) {
  const auto& branches = type.children;
  const char first = in.Peek();
  if (first == 'n') {
    const auto null = std::ranges::find(branches, Kind::kNull, &Type::kind);
    if (null != branches.end()) return Choice{static_cast<std::size_t>(null - branches.begin())};
  }
  if (const Type& only = WithoutNull(type); &only != &type) {
    const bool takes_objects =
        only.kind == Kind::kRecord || only.kind == Kind::kMap || only.logical == Logical::kJson;
    return Choice{&only == branches[0].get() ? 0U : 1U, first == '{' && !takes_objects && FindTag(type, in)};
  }

  // A branch that holds all of the value is better than one that the rules let drop or round a part.
  JsonRules exact = rules;
  exact.extra = ExtraFields::kRefuse;
  exact.exact_fractions = true;
  for (const JsonRules& tried : {exact, rules}) {
    for (std::size_t i = 0; i < branches.size(); ++i) {
      if (JsonReader probe = in; Walk(*branches[i], probe, tried, NoOutput())) return Choice{i};
    }
    if (const std::optional<std::size_t> tagged = FindTag(type, in)) return Choice{*tagged, true};
    if (rules.extra == exact.extra && rules.exact_fractions) break;
  }
  return Unexpected(type, in);
}

Result<void> StoreJson(const Type& type, JsonReader& in, const JsonRules& rules, ColumnBuilder& column,
                       std::size_t image) {
  const char first = in.Peek();
  if (first == 'n' && IsNullable(type)) {
    if (std::string_view null; !in.TakeWord(null)) return in.Invalid();
    column.SetNull(image);
    return {};
  }
  const Type& only = WithoutNull(type);
  if (only.kind == Kind::kString && only.logical == Logical::kNone &&
      first == '"') {  // The commonest, by far.
    std::string scratch;
    std::string_view text;
    if (!in.TakeString(text, scratch)) return in.Invalid();
    column.bytes().Append(text);
    column.EndValue(image);
    return {};
  }
  if (only.is_leaf()) {
    Leaf leaf;
    std::string scratch;
    const auto take = [&](std::string_view /*tag*/) { return TakeLeaf(only, in, rules, leaf, scratch); };
    const bool is_tagged =
        first == '{' && &only != &type && LEVADA_TRY(ChooseBranch(type, in, rules)).is_tagged;
    LEVADA_TRY(is_tagged ? in.TakeObject(take) : take(""));
    StoreLeaf(only, leaf, column, image);
    return {};
  }
  return StoreDocument(column, image,
                       [&](ByteBuffer& out) { return Walk(type, in, rules, DocumentOutput{&out}); });
}

Result<void> StoreDefault(const Field& field, ColumnBuilder& column, std::size_t image) {
  JsonReader in(LEVADA_TRY(DefaultOf(field)));
  return StoreJson(*field.type, in, kDefaultRules, column, image);
}

Result<void> JsonToDatum(const Type& type, std::string_view json, const JsonRules& rules, ByteBuffer& out) {
  JsonReader in(json);
  LEVADA_TRY(Walk(type, in, rules, DatumOutput{&out}));
  return in.Finish();
}

Result<void> DocumentToDatum(const Type& type, std::string_view document, ByteBuffer& out) {
  return JsonToDatum(type, document, {}, out);
}

}  // namespace levada::avro
