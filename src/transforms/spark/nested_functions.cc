// Functions that make or take arrays, maps and structs.

#include <algorithm>
#include <array>

#include "transforms/spark/functions.h"
#include "transforms/spark/parser.h"

namespace levada::transforms::spark {
namespace {

using enum Kind;

Result<Value> MakeArray(const Call& call) {
  const Values items = LEVADA_TRY(call.casts.Unify(call.arguments));
  return Typed(Type::Array(items.empty() ? Type() : items[0].type), fmt::format("[{}]", JoinSql(items)));
}

Result<void> RequirePairs(const Call& call) {
  if (call.size() % 2 == 0) return {};
  return Fail(ErrorKind::kConfig, "it needs an even number of arguments");
}

Result<Value> MapFromArrays(const Call& call) {
  LEVADA_TRY(call.Require(0, kArray));
  LEVADA_TRY(call.Require(1, kArray));
  return Make(Type::Map(call[0].type.parts[0], call[1].type.parts[0]), "map({0}, {1})", call.arguments);
}

Result<Value> MakeMap(const Call& call) {
  LEVADA_TRY(RequirePairs(call));
  std::array<Values, 2> halves;
  for (std::size_t i = 0; i < call.size(); ++i) halves.at(i % 2).push_back(call[i]);
  const Value keys = LEVADA_TRY(call.Other("array", halves[0]));
  return call.Other("map_from_arrays", {keys, LEVADA_TRY(call.Other("array", halves[1]))});
}

Result<Value> NamedStruct(const Call& call) {
  LEVADA_TRY(RequirePairs(call));
  std::vector<std::string> names;
  Values fields;
  for (std::size_t i = 0; i < call.size(); i += 2) {
    names.push_back(LEVADA_TRY(call.Literal(i)));
    fields.push_back(call[i + 1]);
  }
  return StructOf(std::move(names), fields);
}

/// `[]` counts an array's items from 0, and element_at from 1 or from the end.
Result<Value> Element(const Call& call) {
  const Type& type = call[0].type;
  if (type.kind == kNull) return Value::Null(kNull);
  if (type.kind == kMap) {
    return Make(type.parts[1], "map_extract_value({0}, {1})",
                {call[0], LEVADA_TRY(call.As(1, type.parts[0]))});
  }
  LEVADA_TRY(call.Require(0, kArray));
  const std::string_view sql =
      call.name == "element_at"
          ? "CASE WHEN {1} = 0 THEN error('levada: element_at counts from 1') ELSE list_extract({0}, {1}) END"
          : "CASE WHEN {1} >= 0 THEN list_extract({0}, {1}::BIGINT + 1) END";
  return Make(type.parts[0], sql, {call[0], LEVADA_TRY(call.As(1, kInt))});
}

Result<Value> Size(const Call& call) {
  if (call[0].type.kind == kMap) return Make(kInt, "coalesce(cardinality({0})::BIGINT, -1)", call.arguments);
  return Make(kInt, call.name == "array_size" ? "len({0})" : "coalesce(len({0}), -1)",
              {LEVADA_TRY(call.Array(0))});
}

Result<Value> OfMap(const Call& call) {
  LEVADA_TRY(call.Require(0, kMap));
  return call.name == "map_keys" ? KeysOf(call[0]) : ValuesOf(call[0]);
}

Result<Value> Search(const Call& call) {
  LEVADA_TRY(call.Require(0, kArray));
  const Value wanted = LEVADA_TRY(call.casts.Unify({ItemOf(call[0]), call[1]}))[1];
  const Values both{LEVADA_TRY(call.casts.Cast(call[0], Type::Array(wanted.type))), wanted};
  if (call.name == "array_position") {
    return Make(kLong,
                "CASE WHEN {0} IS NOT NULL AND {1} IS NOT NULL THEN coalesce(list_position({0}, {1}), 0) END",
                both);
  }
  return Make(kBoolean, "list_contains({0}, {1}) OR CASE WHEN list_count({0}) = len({0}) THEN false END",
              both);
}

Result<Value> OfArray(const Call& call) {
  if (call.name == "reverse" && call[0].type.kind != kArray) {
    return Make(kString, "spark_reverse({0})", {LEVADA_TRY(call.As(0, kString))});
  }
  LEVADA_TRY(call.Require(0, kArray));
  const Type& type = call[0].type;
  if (call.name == "reverse") return Make(type, "list_reverse({0})", call.arguments);
  if (call.name == "array_distinct") {
    return Make(type, "list_filter({0}, lambda one, place: list_position({0}, one) = place)", call.arguments);
  }
  if (type.parts[0].is_nested()) return Unsupported(fmt::format("it on {}", type));
  if (call.name == "array_max") return Make(type.parts[0], "list_max({0})", call.arguments);
  if (call.name == "array_min") return Make(type.parts[0], "list_min({0})", call.arguments);
  const bool ascends = call.size() == 1 || LEVADA_TRY(call.Literal(1)) == "true";
  return Make(type, ascends ? "list_sort({0}, 'ASC', 'NULLS FIRST')" : "list_sort({0}, 'DESC', 'NULLS LAST')",
              {call[0]});
}

Result<Value> Concatenate(const Call& call) {
  const auto all_are = [&](Kind kind) {
    return std::ranges::all_of(call.arguments, [&](const Value& value) { return value.type.kind == kind; });
  };
  Values parts = call.arguments;
  if (all_are(kArray) || all_are(kBinary)) {
    parts = LEVADA_TRY(call.casts.Unify(std::move(parts)));
  } else {
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = LEVADA_TRY(call.As(i, kString));
  }
  return Typed(parts[0].type, JoinSql(parts, " || "));
}

/// NULLs are left out.
Result<Value> Join(const Call& call) {
  const bool of_array = call.name == "array_join";
  const Value separator = LEVADA_TRY(call.As(of_array ? 1 : 0, kString));
  Values parts;
  for (std::size_t i = of_array ? 0 : 1; i < (of_array ? 1 : call.size()); ++i) {
    if (call[i].type.kind != kArray) {
      parts.push_back(LEVADA_TRY(call.As(i, kString)));
      continue;
    }
    const Value texts = LEVADA_TRY(call.casts.Cast(call[i], Type::Array(kString)));
    parts.push_back(
        Make(kString,
             "CASE WHEN list_count({0}) > 0 THEN list_reduce(list_filter({0}, lambda one: one IS NOT NULL), "
             "lambda joined, one: joined || {1} || one) END",
             {texts, separator}));
  }
  const Value joined = Typed(kString, fmt::format("concat_ws({}, {})", separator.sql, JoinSql(parts)));
  return of_array ? Make(kString, "CASE WHEN {0} IS NOT NULL THEN {1} END", {call[0], joined}) : joined;
}

/// NULL for a NULL.
Result<Value> JsonOf(const Call& call, const Value& value) {
  const Type& type = value.type;
  const auto quoted = [](const Value& text) {
    return Make(kString, "CASE WHEN {0} IS NOT NULL THEN to_json({0})::VARCHAR END", {text});
  };
  const auto wrapped = [&](std::string_view sql, const Value& inside) {
    return Make(kString, fmt::format("CASE WHEN {{0}} IS NOT NULL THEN {} END", sql), {value, inside});
  };
  if (type.kind == kStruct) {
    Values members{Value::Text(",")};
    for (std::size_t i = 0; i < type.parts.size(); ++i) {
      members.push_back(
          Make(kString, "{0} || ':' || {1}",
               {quoted(Value::Text(type.names[i])), LEVADA_TRY(JsonOf(call, FieldOf(value, i)))}));
    }
    return wrapped("'{' || {1} || '}'", LEVADA_TRY(call.Other("concat_ws", members)));
  }
  if (type.kind == kArray || type.kind == kMap) {
    Type entry(kStruct);
    entry.parts = type.parts;
    entry.names = {"key", "value"};
    const Value list = type.kind == kArray ? value : Make(Type::Array(entry), "map_entries({0})", {value});
    const Value item = ItemOf(list);
    Value text = Make(kString, "coalesce({0}, 'null')",
                      {LEVADA_TRY(JsonOf(call, type.kind == kArray ? item : FieldOf(item, 1)))});
    if (type.kind == kMap) {
      text = Make(kString, "{0} || ':' || {1}",
                  {quoted(LEVADA_TRY(call.casts.Cast(FieldOf(item, 0), kString))), text});
    }
    return wrapped(type.kind == kArray ? "'[' || {1} || ']'" : "'{' || {1} || '}'",
                   LEVADA_TRY(call.Other("array_join", {MapItems(list, text), Value::Text(",")})));
  }
  if (type.kind == kBinary) return quoted(Make(kString, "to_base64({0})", {value}));
  if (type.kind == kTimestamp || type.kind == kLocalTimestamp) {
    const bool has_zone = type.kind == kTimestamp;
    return quoted(
        Make(kString, "spark_format_time({0}, {1}, {2})",
             {value, Value::Text(has_zone ? "yyyy-MM-dd'T'HH:mm:ss.SSSXXX" : "yyyy-MM-dd'T'HH:mm:ss.SSS"),
              has_zone ? call.casts.zone() : Value::Text("UTC")}));
  }
  const Value text = LEVADA_TRY(call.casts.Cast(value, kString));
  if (type.is_real())
    return Make(kString, "CASE WHEN isfinite({0}) THEN {1} ELSE {2} END", {value, text, quoted(text)});
  return type.kind >= kString ? quoted(text) : text;
}

Result<Value> ToJson(const Call& call) {
  if (!call[0].type.is_nested()) LEVADA_TRY(call.Require(0, kStruct));
  return JsonOf(call, call[0]);
}

/// The value of `type` that the valid JSON `json` is. Where one of another kind is `within` an array or a
/// map, Spark keeps some parts around it and not others, so there it is an error. Elsewhere it is NULL.
Result<Value> ValueOfJson(const Call& call, const Value& json, const Type& type, bool within) {
  const auto only = [&](std::string_view kinds) {
    return Typed(kString, fmt::format("spark_json_only({}, '{}', {})", json.sql, kinds, within));
  };
  const auto parts = [&](const Value& whole, const Type& part) -> Result<Value> {
    const Value list = Make(Type::Array(kString), "spark_json_parts({0})", {whole});
    return MapItems(list, LEVADA_TRY(ValueOfJson(call, ItemOf(list), part, true)));
  };
  const auto leaf = [&](std::string_view kinds) {
    return call.casts.Cast(Make(kString, "spark_json_text({0})", {only(kinds)}), type);
  };
  if (type.kind == kArray) return parts(only("["), type.parts[0]);
  if (type.kind == kMap && type.parts[0].kind == kString) {
    return Make(type, "map(spark_json_names({0}), {1})",
                {only("{"), LEVADA_TRY(parts(only("{"), type.parts[1]))});
  }
  if (type.kind == kStruct) {
    Values fields;
    for (std::size_t i = 0; i < type.parts.size(); ++i) {
      const Value member = Make(kString, "spark_json_member({0}, {1})", {json, Value::Text(type.names[i])});
      fields.push_back(LEVADA_TRY(ValueOfJson(call, member, type.parts[i], within)));
    }
    return Make(type, "CASE WHEN {0} IS NOT NULL THEN {1} END", {only("{"), StructOf(type.names, fields)});
  }
  if (type.kind == kTimestamp) {
    const Value seconds = LEVADA_TRY(call.casts.Cast(LEVADA_TRY(call.casts.Cast(only("is"), kLong)), type));
    return Make(type, "coalesce({0}, {1})", {seconds, LEVADA_TRY(leaf("is"))});
  }
  if (type.kind == kString) return leaf("{[sifb");
  if (type.kind == kBoolean) return leaf("b");
  if (type.kind == kDecimal) return leaf("ifs");
  if (type.is_number()) return leaf(type.is_real() ? "if" : "i");
  if (type.is_moment()) return leaf("s");
  return Unsupported(fmt::format("it for {}", type));
}

Result<Value> FromJson(const Call& call) {
  const Type type = LEVADA_TRY(Parser::ParseSchema(LEVADA_TRY(call.Literal(1))));
  if (!type.is_nested())
    return Fail(ErrorKind::kConfig, "it makes a struct, an array or a map, not {}", type);
  const bool has_structs = type.kind == kArray && type.parts[0].kind == kStruct;
  const Value root =
      Typed(kString, fmt::format("spark_json_root({}, {}, {})", LEVADA_TRY(call.As(0, kString)).sql,
                                 type.kind == kStruct, has_structs));
  return ValueOfJson(call, root, type, false);
}

constexpr auto kNestedFunctions = std::to_array<Function>({
    {"array", 0, Function::kMany, MakeArray},
    {"map", 2, Function::kMany, MakeMap},
    {"map_from_arrays", 2, 2, MapFromArrays},
    {"named_struct", 2, Function::kMany, NamedStruct},
    {"[] element_at", 2, 2, Element},
    {"size cardinality array_size", 1, 1, Size},
    {"map_keys map_values", 1, 1, OfMap},
    {"array_contains array_position", 2, 2, Search},
    {"reverse array_distinct array_max array_min", 1, 1, OfArray},
    {"sort_array", 1, 2, OfArray},
    {"concat ||", 1, Function::kMany, Concatenate},
    {"concat_ws", 2, Function::kMany, Join},
    {"array_join", 2, 2, Join},
    {"to_json", 1, 1, ToJson},
    {"from_json", 2, 2, FromJson},
});

Value Named(Value value, std::string name) {
  value.name = std::move(name);
  return value;
}

}  // namespace

std::span<const Function> NestedFunctions() { return kNestedFunctions; }

bool IsGenerator(std::string_view name) {
  return IsAmong(name, "explode explode_outer posexplode posexplode_outer inline inline_outer");
}

Result<Values> TranslateGenerator(const Call& call) {
  if (call.size() != 1) return Fail(ErrorKind::kConfig, "it takes one argument");
  const Value& whole = call[0];
  Values arrays;
  if (whole.type.kind == kMap && !call.name.starts_with("inline")) {
    arrays = {Named(KeysOf(whole), "key"), Named(ValuesOf(whole), "value")};
  } else {
    arrays = {Named(LEVADA_TRY(call.Array(0)), "col")};
  }
  if (call.name.starts_with("pos")) {
    arrays.insert(arrays.begin(), Named(Make(Type::Array(kInt), "range(len({0}))", arrays), "pos"));
  } else if (call.name.starts_with("inline")) {
    const Value item = ItemOf(arrays[0]);
    if (item.type.kind != kStruct) return Fail(ErrorKind::kConfig, "it needs an array of structs");
    arrays.clear();
    for (std::size_t i = 0; i < item.type.parts.size(); ++i) {
      arrays.push_back(Named(MapItems(whole, FieldOf(item, i)), item.type.names[i]));
    }
  }
  return arrays;
}

}  // namespace levada::transforms::spark
