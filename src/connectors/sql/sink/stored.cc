#include "connectors/sql/sink/stored.h"

#include <nlohmann/json.hpp>

#include "base/guarded.h"
#include "base/strings.h"
#include "engine/shape_memory.h"

namespace levada::sql {
namespace {

using Json = nlohmann::json;

Json ToJson(const TableName& name) { return Json::array({name.database, name.table}); }
TableName NameFrom(const Json& json) { return {json.at(0), json.at(1)}; }

Json ToJson(const SchemaPtr& schema) {
  Json keys = Json::array();
  for (const ForeignKey& key : schema->foreign_keys) {
    keys.push_back({{"name", key.name},
                    {"columns", key.columns},
                    {"parent", ToJson(key.parent)},
                    {"parent_columns", key.parent_columns},
                    {"on_delete", key.on_delete},
                    {"on_update", key.on_update}});
  }
  return {{"shape", Json::parse(ShapeMemory({{schema, schema}}).blob()->bytes)},
          {"foreign_keys", std::move(keys)}};
}

Result<SchemaPtr> SchemaFrom(const Json& json) {
  const SchemaPtr shape = LEVADA_TRY(ShapeMemory::Read({.bytes = json.at("shape").dump()})).at(0).source;
  std::vector<ForeignKey> keys;
  for (const Json& key : json.at("foreign_keys")) {
    keys.push_back({key.at("name"), key.at("columns"), NameFrom(key.at("parent")), key.at("parent_columns"),
                    key.at("on_delete"), key.at("on_update")});
  }
  return TableSchema::Make(shape->name, shape->columns, shape->key, std::move(keys));
}

std::string Line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string Encode(const Edits& edits) {
  std::vector<Op> ops;
  std::string values;
  for (const Edit& edit : edits.list) {
    ops.push_back(edit.op);
    const Value* first = edits.sheet->row(edit.image);
    for (const Value& value : std::span(first, ImagesPerChange(edit.op) * edits.sheet->width()))
      AppendFramed(value, values);
  }
  return Line({{"step", "edit"},
               {"target", ToJson(edits.target)},
               {"source", ToJson(edits.source)},
               {"records", edits.are_records},
               {"ops", ops}}) +
         values;
}

std::string Encode(const Reshape& reshape) {
  Json renamed = Json::array();
  for (const auto& [from, to] : reshape.renamed_columns) renamed.push_back(Json::array({from, to}));
  return Line({{"step", "reshape"},
               {"source", ToJson(reshape.source)},
               {"renamed", renamed},
               {"told", reshape.is_told}});
}

std::string Encode(const RenameTable& rename) {
  return Line({{"step", "rename"}, {"table", ToJson(rename.from)}, {"to", ToJson(rename.to)}});
}
std::string Encode(const DropTable& drop) { return Line({{"step", "drop"}, {"table", ToJson(drop.table)}}); }
std::string Encode(const EmptyTable& empty) {
  return Line({{"step", "empty"}, {"table", ToJson(empty.table)}});
}

/// Reads what AppendFramed wrote.
Result<Value> TakeValue(std::string_view& bytes, Sheet& sheet) {
  if (bytes.starts_with('N') || bytes.starts_with('A')) {
    const Value value = bytes.starts_with('N') ? Value() : Value::Absent();
    bytes.remove_prefix(1);
    return value;
  }
  const std::size_t colon = bytes.find(':');
  const auto size = ParseNumber<std::uint32_t>(bytes.substr(0, colon));
  if (!size || colon == std::string_view::npos || *size >= bytes.size() - colon)
    return Fail(ErrorKind::kBadData, "a value is cut short");
  const Value value = sheet.Keep(bytes.substr(colon + 1, *size));
  bytes.remove_prefix(colon + 1 + *size);
  return value;
}

Result<Step> EditsFrom(const Json& json, std::string_view values) {
  SchemaPtr source = LEVADA_TRY(SchemaFrom(json.at("source")));
  Edits edits{NameFrom(json.at("target")), std::move(source), json.at("records")};
  std::uint32_t images = 0;
  for (const Op op : json.at("ops").get<std::vector<Op>>()) {
    edits.list.push_back({op, images});
    images += ImagesPerChange(op);
  }
  if (images == 0) return Fail(ErrorKind::kBadData, "it has no rows");
  edits.sheet = std::make_shared<Sheet>(images, edits.source->columns.size());
  for (Value& value : std::span(edits.sheet->row(0), images * edits.sheet->width()))
    value = LEVADA_TRY(TakeValue(values, *edits.sheet));
  return edits;
}

}  // namespace

std::string EncodeHolding(const Holding& holding) {
  return Line({{"target", ToJson(holding.target)},
               {"source", ToJson(holding.source)},
               {"records", holding.of_records},
               {"made", holding.is_made},
               {"retired", holding.is_retired},
               {"key", holding.key},
               {"dropped", holding.dropped}});
}

Result<Holding> DecodeHolding(std::string_view text) {
  return Guarded([&]() -> Result<Holding> {
    const Json json = Json::parse(text);
    const SchemaPtr source = LEVADA_TRY(SchemaFrom(json.at("source")));
    return Holding{NameFrom(json.at("target")), source,         json.at("records"), json.at("made"),
                   json.at("retired"),          json.at("key"), json.at("dropped")};
  });
}

std::string EncodeStep(const Step& step) {
  return std::visit([](const auto& each) { return Encode(each); }, step);
}

Result<Step> DecodeStep(std::string_view bytes) {
  return Guarded([&]() -> Result<Step> {
    const std::size_t end = bytes.find('\n');
    const Json json = Json::parse(bytes.substr(0, end));
    const std::string step = json.at("step");
    if (step == "edit") return EditsFrom(json, bytes.substr(end + 1));
    if (step == "reshape")
      return Reshape{LEVADA_TRY(SchemaFrom(json.at("source"))), json.at("renamed").get<Renames>(),
                     json.at("told")};
    const TableName table = NameFrom(json.at("table"));
    if (step == "rename") return RenameTable{table, NameFrom(json.at("to"))};
    if (step == "drop") return DropTable{table};
    if (step == "empty") return EmptyTable{table};
    return Fail(ErrorKind::kBadData, "'{}' is no step", step);
  });
}

}  // namespace levada::sql
