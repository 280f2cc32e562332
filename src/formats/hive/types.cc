#include "formats/hive/types.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace levada::hive {
namespace {

using avro::Kind;
using avro::Logical;
using Json = nlohmann::json;

const std::string kSparkSchema = "spark.sql.sources.schema";

/// What a parameter's value may hold in any metastore's database.
constexpr std::size_t kPartBytes = 4000;
constexpr int kMostDigits = 38;

struct Leaf {
  std::string_view hive;
  std::string_view spark;
  Kind kind;
  Logical logical = Logical::kNone;
};

/// The first that fits a type or a name is taken.
constexpr auto kLeaves = std::to_array<Leaf>({
    {"boolean", "boolean", Kind::kBoolean},
    {"int", "integer", Kind::kInt},
    {"smallint", "short", Kind::kInt},
    {"tinyint", "byte", Kind::kInt},
    {"bigint", "long", Kind::kLong},
    {"float", "float", Kind::kFloat},
    {"double", "double", Kind::kDouble},
    {"string", "string", Kind::kString},
    {"varchar", "varchar", Kind::kString},
    {"char", "char", Kind::kString},
    {"string", "string", Kind::kEnum},
    {"binary", "binary", Kind::kBytes},
    {"binary", "binary", Kind::kFixed},
    {"date", "date", Kind::kInt, Logical::kDate},
    {"timestamp", "timestamp", Kind::kLong, Logical::kTimestampMicros},
    {"timestamp", "timestamp", Kind::kLong, Logical::kTimestampMillis},
    {"timestamp", "timestamp_ntz", Kind::kLong, Logical::kLocalTimestampMicros},
    {"timestamp", "timestamp_ntz", Kind::kLong, Logical::kLocalTimestampMillis},
    {"timestamp with local time zone", "timestamp", Kind::kLong, Logical::kTimestampMicros},
});

const Leaf& LeafOf(const avro::Type& type) {
  for (const Logical logical : {type.logical, Logical::kNone}) {
    for (const Leaf& leaf : kLeaves) {
      if (leaf.kind == type.kind && leaf.logical == logical) return leaf;
    }
  }
  return *std::ranges::find(kLeaves, Kind::kString, &Leaf::kind);
}

avro::TypePtr Container(Kind kind, avro::TypePtr item) {
  return avro::Make({.kind = kind, .children = {avro::Nullable(std::move(item))}});
}

avro::Field FieldOf(std::string name, avro::TypePtr type) {
  return {std::move(name), avro::Nullable(std::move(type)), "null"};
}

/// The parts of `text` between the commas that no bracket or backquote encloses.
std::vector<std::string_view> SplitArguments(std::string_view text) {
  std::vector<std::string_view> parts;
  int depth = 0;
  bool is_quoted = false;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || (text[at] == ',' && depth == 0 && !is_quoted)) {
      parts.push_back(TrimSpace(text.substr(start, at - start)));
      start = at + 1;
    } else if (text[at] == '`') {
      is_quoted = !is_quoted;
    } else if (!is_quoted) {
      depth += (text[at] == '<' || text[at] == '(' ? 1 : 0) - (text[at] == '>' || text[at] == ')' ? 1 : 0);
    }
  }
  return parts;
}

Result<avro::TypePtr> Parse(std::string_view text, const std::string& name, int depth) {
  if (depth > avro::kMaxDepth / 2) return Fail(ErrorKind::kConfig, "its type nests too deep");
  const auto unknown = [text] { return Fail(ErrorKind::kConfig, "levada has no type for {}", text); };
  text = TrimSpace(text);
  const std::size_t open = std::min(text.find_first_of("<("), text.size());
  const std::string word = AsciiLower(TrimSpace(text.substr(0, open)));
  std::vector<std::string_view> arguments;
  if (open < text.size()) {
    if (text.back() != (text[open] == '<' ? '>' : ')')) return unknown();
    arguments = SplitArguments(text.substr(open + 1, text.size() - open - 2));
  }

  if (word == "decimal") {
    const int precision = arguments.empty() ? 10 : ParseNumber<int>(arguments[0]).value_or(0);
    const int scale = arguments.size() < 2 ? 0 : ParseNumber<int>(arguments[1]).value_or(-1);
    if (precision < 1 || precision > kMostDigits || scale < 0 || scale > precision) return unknown();
    return avro::Decimal(precision, scale);
  }
  if ((word == "array" && arguments.size() == 1) || (word == "map" && arguments.size() == 2)) {
    return Container(word == "map" ? Kind::kMap : Kind::kArray,
                     LEVADA_TRY(Parse(arguments.back(), name, depth + 1)));
  }
  if (word == "struct" && !arguments.empty()) {
    avro::Type record{.kind = Kind::kRecord, .name = name};
    for (const std::string_view field : arguments) {
      const std::size_t colon = field.find(':', field.starts_with('`') ? field.find('`', 1) : 0);
      if (colon == std::string_view::npos) return unknown();
      std::string own(TrimSpace(field.substr(0, colon)));
      std::erase(own, '`');
      const std::string inner = fmt::format("{}_{}", name, record.fields.size());
      record.fields.push_back(
          FieldOf(std::move(own), LEVADA_TRY(Parse(field.substr(colon + 1), inner, depth + 1))));
    }
    return avro::Make(std::move(record));
  }
  const auto leaf = std::ranges::find_if(
      kLeaves, [&](const Leaf& each) { return word == each.hive || word == each.spark; });
  if (leaf == kLeaves.end()) return unknown();
  return avro::Primitive(leaf->kind, leaf->logical);
}

Json ToSpark(const avro::Type& nullable) {
  const avro::Type& type = avro::WithoutNull(nullable);
  if (type.logical == Logical::kDecimal) return fmt::format("decimal({},{})", type.precision, type.scale);
  if (type.kind == Kind::kArray) {
    return {{"type", "array"}, {"elementType", ToSpark(type.item())}, {"containsNull", true}};
  }
  if (type.kind == Kind::kMap) {
    return {{"type", "map"},
            {"keyType", "string"},
            {"valueType", ToSpark(type.item())},
            {"valueContainsNull", true}};
  }
  if (type.kind != Kind::kRecord) return LeafOf(type).spark;
  Json fields = Json::array();
  for (const avro::Field& field : type.fields) {
    fields.push_back({{"name", field.name},
                      {"type", ToSpark(*field.type)},
                      {"nullable", true},
                      {"metadata", Json::object()}});
  }
  return {{"type", "struct"}, {"fields", std::move(fields)}};
}

Result<avro::TypePtr> FromSpark(const Json& type, const std::string& name, int depth) {
  if (type.is_string()) return Parse(type.get<std::string>(), name, depth);
  if (depth > avro::kMaxDepth / 2) return Fail(ErrorKind::kConfig, "its type nests too deep");
  if (type.at("type") == "array") {
    return Container(Kind::kArray, LEVADA_TRY(FromSpark(type.at("elementType"), name, depth + 1)));
  }
  if (type.at("type") == "map") {
    return Container(Kind::kMap, LEVADA_TRY(FromSpark(type.at("valueType"), name, depth + 1)));
  }
  avro::Type record{.kind = Kind::kRecord, .name = name};
  for (const Json& field : type.at("fields")) {
    const auto own = field.at("name").get<std::string>();
    const std::string inner = fmt::format("{}_{}", name, record.fields.size());
    record.fields.push_back(
        FieldOf(own, LEVADA_TRY(FromSpark(field.at("type"), inner, depth + 1).While("the column {}", own))));
  }
  return avro::Make(std::move(record));
}

/// Spark stores a short one whole. Empty if there is none.
std::string SparkSchemaOf(const Parameters& parameters) {
  if (const auto whole = parameters.find(kSparkSchema); whole != parameters.end()) return whole->second;
  std::string text;
  for (int number = 0;; ++number) {
    const auto part = parameters.find(fmt::format("{}.part.{}", kSparkSchema, number));
    if (part == parameters.end()) return text;
    text += part->second;
  }
}

}  // namespace

std::string TypeName(const avro::Type& type, Timestamps timestamps) {
  const avro::Type& plain = avro::WithoutNull(type);
  if (plain.logical == Logical::kDecimal) return fmt::format("decimal({},{})", plain.precision, plain.scale);
  if (plain.kind == Kind::kArray) return fmt::format("array<{}>", TypeName(plain.item(), timestamps));
  if (plain.kind == Kind::kMap) return fmt::format("map<string,{}>", TypeName(plain.item(), timestamps));
  if (plain.kind != Kind::kRecord) {
    const std::string_view name = LeafOf(plain).hive;
    return std::string(name == "timestamp" && timestamps == Timestamps::kBigint ? "bigint" : name);
  }
  std::vector<std::string> fields;
  fields.reserve(plain.fields.size());
  for (const avro::Field& field : plain.fields)
    fields.push_back(field.name + ":" + TypeName(*field.type, timestamps));
  return fmt::format("struct<{}>", fmt::join(fields, ","));
}

Result<avro::TypePtr> ParseType(std::string_view text, const std::string& name) {
  return Parse(text, name, 0);
}

void SetSparkSchema(const avro::Type& record, const std::vector<std::string>& partitions,
                    Parameters& parameters) {
  std::erase_if(parameters, [](const auto& entry) { return entry.first.starts_with(kSparkSchema); });
  const auto set = [&](const std::string& key, std::string value) {
    parameters[kSparkSchema + "." + key] = std::move(value);
  };
  avro::Type ordered = record;  // Spark wants the partitions last.
  std::ranges::stable_sort(ordered.fields, {}, [&](const avro::Field& field) {
    const auto place = std::ranges::find(partitions, field.name);
    return place == partitions.end() ? -1 : place - partitions.begin();
  });
  const std::string text = ToSpark(ordered).dump(-1, ' ', /*ensure_ascii=*/true);
  const std::size_t parts = (text.size() + kPartBytes - 1) / kPartBytes;
  set("numParts", std::to_string(parts));
  for (std::size_t part = 0; part < parts; ++part) {
    set(fmt::format("part.{}", part), text.substr(part * kPartBytes, kPartBytes));
  }
  if (!partitions.empty()) set("numPartCols", std::to_string(partitions.size()));
  for (std::size_t at = 0; at < partitions.size(); ++at) set(fmt::format("partCol.{}", at), partitions[at]);
}

Result<avro::TypePtr> RecordOf(const Table& table) {
  if (const std::string spark = SparkSchemaOf(table.parameters); !spark.empty()) {
    try {
      return FromSpark(Json::parse(spark), "row", 0);
    } catch (const Json::exception&) {
      return Fail(ErrorKind::kConfig, "the schema that Spark keeps in its parameters is damaged");
    }
  }
  if (table.columns.empty()) return Fail(ErrorKind::kConfig, "the metastore does not know its columns");
  avro::Type record{.kind = Kind::kRecord, .name = "row"};
  for (const std::vector<Column>* columns : {&table.columns, &table.partition_keys}) {
    for (const Column& column : *columns) {
      const std::string inner = fmt::format("row_{}", record.fields.size());
      record.fields.push_back(FieldOf(
          column.name, LEVADA_TRY(ParseType(column.type, inner).While("the column {}", column.name))));
    }
  }
  return avro::Make(std::move(record));
}

}  // namespace levada::hive
