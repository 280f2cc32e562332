#include "formats/avro/schema.h"

#include <simdutf.h>

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <set>
#include <utility>

#include "base/json_reader.h"

namespace levada::avro {
namespace {

using enum ErrorKind;

/// With every use of a named type counted, since each is walked.
constexpr std::size_t kMaxParts = 100'000;
constexpr std::int64_t kMaxFixedSize = 1 << 30;

/// In the order of Kind.
constexpr auto kKindNames =
    std::to_array<std::string_view>({"null", "boolean", "int", "long", "float", "double", "bytes", "string",
                                     "fixed", "enum", "record", "array", "map", "union"});

struct LogicalSpelling {
  std::string_view name;
  Kind kind;
};

/// In the order of Logical.
constexpr auto kLogicals = std::to_array<LogicalSpelling>({{"", Kind::kUnion},
                                                           {"decimal", Kind::kBytes},
                                                           {"date", Kind::kInt},
                                                           {"time-millis", Kind::kInt},
                                                           {"time-micros", Kind::kLong},
                                                           {"timestamp-millis", Kind::kLong},
                                                           {"timestamp-micros", Kind::kLong},
                                                           {"local-timestamp-millis", Kind::kLong},
                                                           {"local-timestamp-micros", Kind::kLong},
                                                           {"json", Kind::kString}});

bool IsNamed(Kind kind) { return kind >= Kind::kFixed && kind <= Kind::kRecord; }

std::string_view NamespaceOf(std::string_view full_name) {
  const std::size_t dot = full_name.rfind('.');
  return dot == std::string_view::npos ? "" : full_name.substr(0, dot);
}

std::string FullName(std::string_view name, std::string_view space) {
  if (name.starts_with('.')) return std::string(name.substr(1));
  return name.contains('.') || space.empty() ? std::string(name) : fmt::format("{}.{}", space, name);
}

class Parser {
 public:
  Result<TypePtr> Parse(std::string_view json, std::string_view space, int depth) {
    if (const std::optional<std::string> name = JsonText(json)) return Find(*name, space, depth);
    LEVADA_TRY(Count(depth));
    if (json.starts_with('[')) return ParseUnion(json, space, depth);

    const JsonObject object = LEVADA_TRY(JsonObject::Parse(json));
    const std::optional<std::string_view> inner = object.Get("type");
    if (!inner) return Fail(kBadData, "a type lacks its \"type\"");
    const std::string word = object.Text("type").value_or("");
    const auto* kind = std::ranges::find(kKindNames, word == "error" ? "record" : word);
    if (kind >= kKindNames.end() - 1) return Parse(*inner, space, depth + 1);

    Type type{.kind = static_cast<Kind>(kind - kKindNames.begin())};
    LEVADA_TRY(ParseLogical(object, type));
    if (IsNamed(type.kind)) return ParseNamed(object, std::move(type), space, depth);
    if (!type.is_leaf()) {
      const std::string_view member = type.kind == Kind::kArray ? "items" : "values";
      if (!object.Get(member)) return Fail(kBadData, "the {} lacks \"{}\"", word, member);
      type.children.push_back(LEVADA_TRY(Parse(*object.Get(member), space, depth + 1)));
    }
    return Make(std::move(type));
  }

 private:
  Result<void> Count(int depth) {
    if (depth > kMaxDepth) return Fail(kBadData, "the schema nests deeper than {}", kMaxDepth);
    if (++parts_ > kMaxParts) return Fail(kBadData, "the schema has more than {} parts", kMaxParts);
    return {};
  }

  Result<void> CountAll(const Type& type, int depth) {
    LEVADA_TRY(Count(depth));
    for (const Field& field : type.fields) LEVADA_TRY(CountAll(*field.type, depth + 1));
    for (const TypePtr& child : type.children) LEVADA_TRY(CountAll(*child, depth + 1));
    return {};
  }

  Result<TypePtr> Find(const std::string& name, std::string_view space, int depth) {
    const auto index = std::ranges::find(kKindNames, name) - kKindNames.begin();
    if (index <= std::to_underlying(Kind::kString)) {
      LEVADA_TRY(Count(depth));
      return Primitive(static_cast<Kind>(index));
    }
    auto named = named_.find(FullName(name, space));
    if (named == named_.end()) named = named_.find(name);
    if (named == named_.end()) return Fail(kBadData, "no type is called '{}'", name);
    if (!named->second)
      return Fail(kBadData, "'{}' contains itself; recursive types are not supported", name);
    LEVADA_TRY(CountAll(*named->second, depth));
    return named->second;
  }

  Result<TypePtr> ParseUnion(std::string_view json, std::string_view space, int depth) {
    Type type{.kind = Kind::kUnion};
    for (const std::vector<std::string_view> items = LEVADA_TRY(JsonItems(json));
         const std::string_view item : items) {
      type.children.push_back(LEVADA_TRY(Parse(item, space, depth + 1)));
      if (type.children.back()->kind == Kind::kUnion) return Fail(kBadData, "a union holds a union");
    }
    if (type.children.empty()) return Fail(kBadData, "a union has no branch");
    return Make(std::move(type));
  }

  static Result<void> ParseLogical(const JsonObject& object, Type& type) {
    const std::string name = object.Text("logicalType").value_or("");
    const auto* known = std::ranges::find(kLogicals, name, &LogicalSpelling::name);
    const Kind kind = type.kind == Kind::kFixed ? Kind::kBytes : type.kind;
    if (known == kLogicals.end() || known->kind != kind) return {};
    type.logical = static_cast<Logical>(known - kLogicals.begin());
    if (type.logical != Logical::kDecimal) return {};

    const std::int64_t precision = object.Integer("precision").value_or(0);
    const std::int64_t scale = object.Get("scale") ? object.Integer("scale").value_or(-1) : 0;
    if (precision < 1 || precision > kMaxDecimalDigits || scale < 0 || scale > precision) {
      return Fail(kBadData, "a decimal needs a precision from 1 to {}, and a scale from 0 to that",
                  kMaxDecimalDigits);
    }
    type.precision = static_cast<int>(precision);
    type.scale = static_cast<int>(scale);
    return {};
  }

  Result<TypePtr> ParseNamed(const JsonObject& object, Type type, std::string_view space, int depth) {
    const std::string name = object.Text("name").value_or("");
    if (name.empty()) return Fail(kBadData, "a {} lacks its \"name\"", Describe(type));
    type.name = FullName(name, object.Text("namespace").value_or(std::string(space)));
    const auto [slot, is_new] = named_.try_emplace(type.name);
    if (!is_new) return Fail(kBadData, "two types are called '{}'", type.name);

    if (type.kind == Kind::kRecord) {
      LEVADA_TRY(ParseFields(object, type, depth));
    } else if (type.kind == Kind::kEnum) {
      type.symbols = LEVADA_TRY(object.Texts("symbols"));
      type.default_symbol = object.Text("default");
    } else {
      const std::int64_t size = object.Integer("size").value_or(-1);
      if (size < 0 || size > kMaxFixedSize) return Fail(kBadData, "'{}' lacks a valid \"size\"", name);
      type.size = static_cast<std::size_t>(size);
      if (type.logical == Logical::kDecimal && type.size < Decimal(type.precision, 0, name)->size) {
        return Fail(kBadData, "'{}' is too small for {} digits", name, type.precision);
      }
    }
    return slot->second = Make(std::move(type));
  }

  Result<void> ParseFields(const JsonObject& object, Type& record, int depth) {
    const Result<std::vector<std::string_view>> items = JsonItems(object.Get("fields").value_or(""));
    if (!items) return Fail(kBadData, "'{}' lacks an array of \"fields\"", record.name);
    std::set<std::string> names;
    for (const std::string_view item : *items) {
      const JsonObject member = LEVADA_TRY(JsonObject::Parse(item));
      if (!member.Text("name") || !member.Get("type")) {
        return Fail(kBadData, R"(a field of '{}' lacks its "name" or "type")", record.name);
      }
      Field field{.name = *member.Text("name"), .aliases = LEVADA_TRY(member.Texts("aliases"))};
      if (!names.insert(field.name).second) return Fail(kBadData, "two fields are called '{}'", field.name);
      field.type = LEVADA_TRY(
          Parse(*member.Get("type"), NamespaceOf(record.name), depth + 1).While("field {}", field.name));
      if (const auto value = member.Find("default")) field.default_json = *value;
      record.fields.push_back(std::move(field));
    }
    return {};
  }

  std::map<std::string, TypePtr> named_;  ///< Null while its own fields are being parsed.
  std::size_t parts_ = 0;
};

class Printer {
 public:
  void Print(const Type& type, std::string_view space) {
    if (type.kind == Kind::kUnion) {
      return List(type.children, [&](const TypePtr& branch) { Print(*branch, space); });
    }
    const std::string_view kind = kKindNames[std::to_underlying(type.kind)];
    if (type.kind <= Kind::kString && type.logical == Logical::kNone) return Text("", kind);
    if (IsNamed(type.kind) && !printed_.insert(type.name).second) return Text("", type.name);

    Text(R"({"type":)", kind);
    if (IsNamed(type.kind)) {
      const std::string_view own = NamespaceOf(type.name);
      Text(R"(,"name":)", std::string_view(type.name).substr(own.empty() ? 0 : own.size() + 1));
      if (own != space) Text(R"(,"namespace":)", own);
    }
    PrintParts(type, space);
    if (type.logical != Logical::kNone) {
      Text(R"(,"logicalType":)", kLogicals[std::to_underlying(type.logical)].name);
    }
    if (type.logical == Logical::kDecimal) {
      out.Append(fmt::format(R"(,"precision":{},"scale":{})", type.precision, type.scale));
    }
    out.Append("}");
  }

  ByteBuffer out;

 private:
  void PrintParts(const Type& type, std::string_view space) {
    if (type.kind == Kind::kRecord) {
      out.Append(R"(,"fields":)");
      List(type.fields, [&](const Field& field) { PrintField(field, NamespaceOf(type.name)); });
    } else if (type.kind == Kind::kEnum) {
      Texts(R"(,"symbols":)", type.symbols);
      if (type.default_symbol) Text(R"(,"default":)", *type.default_symbol);
    } else if (type.kind == Kind::kFixed) {
      out.Append(fmt::format(R"(,"size":{})", type.size));
    } else if (!type.is_leaf()) {
      out.Append(type.kind == Kind::kArray ? R"(,"items":)" : R"(,"values":)");
      Print(type.item(), space);
    }
  }

  void PrintField(const Field& field, std::string_view space) {
    Text(R"({"name":)", field.name);
    out.Append(R"(,"type":)");
    Print(*field.type, space);
    if (field.default_json) {
      out.Append(R"(,"default":)");
      AppendCompactJson(*field.default_json, out);
    }
    if (!field.aliases.empty()) Texts(R"(,"aliases":)", field.aliases);
    out.Append("}");
  }

  void Text(std::string_view before, std::string_view text) {
    out.Append(before);
    AppendJsonString(text, out);
  }

  void Texts(std::string_view before, const std::vector<std::string>& texts) {
    out.Append(before);
    List(texts, [this](const std::string& text) { Text("", text); });
  }

  template <typename Item, typename PrintItem>
  void List(const std::vector<Item>& items, const PrintItem& print) {
    out.Append("[");
    for (const Item& item : items) {
      if (&item != items.data()) out.Append(",");
      print(item);
    }
    out.Append("]");
  }

  std::set<std::string> printed_;
};

}  // namespace

Result<TypePtr> ParseSchema(std::string_view json) {
  if (!simdutf::validate_utf8(json.data(), json.size())) return Fail(kBadData, "the schema is not UTF-8");
  JsonReader in(json);
  const std::string_view value = LEVADA_TRY(in.TakeValue());
  LEVADA_TRY(in.Finish());
  return Parser().Parse(value, "", 0);
}

std::string PrintSchema(const Type& type) {
  Printer printer;
  printer.Print(type, "");
  return std::string(printer.out.view());
}

std::string Describe(const Type& type) {
  if (type.logical == Logical::kDecimal) return fmt::format("decimal({},{})", type.precision, type.scale);
  if (type.logical != Logical::kNone) return std::string(kLogicals[std::to_underlying(type.logical)].name);
  if (type.kind != Kind::kUnion) return std::string(kKindNames[std::to_underlying(type.kind)]);
  std::string text;
  for (const TypePtr& branch : type.children) text += (text.empty() ? "" : " or ") + Describe(*branch);
  return text;
}

struct FieldIndex {
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  explicit FieldIndex(const std::vector<Field>& fields) : places(fields.size()) {
    for (std::size_t i = 0; i < fields.size(); ++i) places.try_emplace(fields[i].name, i);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      for (const std::string& alias : fields[i].aliases) places.try_emplace(alias, i);
    }
  }

  boost::unordered_flat_map<std::string, std::size_t, Hash, std::equal_to<>> places;
};

std::size_t FindField(const Type& record, std::string_view name, std::size_t hint) {
  const std::vector<Field>& fields = record.fields;
  if (hint < fields.size() && fields[hint].name == name) return hint;
  if (fields.empty()) return 0;
  LEVADA_CHECK(record.field_index != nullptr);
  const auto found = record.field_index->places.find(name);
  return found == record.field_index->places.end() ? fields.size() : found->second;
}

TypePtr Make(Type type) {
  const auto is_escaped = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  type.has_plain_names = std::ranges::none_of(
      type.fields, [&](const Field& field) { return std::ranges::any_of(field.name, is_escaped); });
  type.field_index = type.fields.empty() ? nullptr : std::make_shared<const FieldIndex>(type.fields);
  return std::make_shared<const Type>(std::move(type));
}

TypePtr Primitive(Kind kind, Logical logical) { return Make({.kind = kind, .logical = logical}); }

TypePtr Decimal(int precision, int scale, std::string fixed_name) {
  Type type{.kind = Kind::kBytes, .logical = Logical::kDecimal, .precision = precision, .scale = scale};
  if (!fixed_name.empty()) {
    const double bits = 1 + (precision * std::numbers::ln10 / std::numbers::ln2);
    type.kind = Kind::kFixed;
    type.size = static_cast<std::size_t>(std::ceil(bits / 8));
    type.name = std::move(fixed_name);
  }
  return Make(std::move(type));
}

TypePtr Nullable(TypePtr type) {
  if (IsNullable(*type)) return type;
  Type either{.kind = Kind::kUnion, .children = {Primitive(Kind::kNull)}};
  either.children.append_range(type->kind == Kind::kUnion ? type->children : std::vector{type});
  return Make(std::move(either));
}

bool IsNullable(const Type& type) {
  if (type.kind != Kind::kUnion) return type.kind == Kind::kNull;
  return std::ranges::contains(type.children, Kind::kNull, &Type::kind);
}

}  // namespace levada::avro
