// A catalog's stored form: one JSON document a line, so that no reader or writer holds more than a table's.
//
//   {"catalog":1,"complete":true,"folds_names":false}
//   {"charset":"utf8mb4","complete":true,"database":"shop","presence":"present"}
//   {"columns":[...],"presence":"present","table":"orders",...}     a table of the database above
//   {"in":"shop","session":7,"temporary":"scratch"}
//   {"checksum":"..."}                                              XXH3 of all the lines before

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <ranges>
#include <span>
#include <stdexcept>

#include "databases/mysql/schema/catalog.h"

namespace levada::mysql {
namespace {

using Json = nlohmann::json;
using Lengths = std::vector<std::uint32_t>;
using Names = std::array<std::string_view, 4>;

constexpr int kVersion = 1;

// Each in the order of its enumeration.
constexpr Names kPresences = {"unknown", "absent", "present", "sequence"};
constexpr Names kOrigins = {"declared", "implied", "perhaps implied", "perhaps gone"};
constexpr std::array<std::string_view, 3> kActions = {"none", "cascade", "set null"};

template <typename Enum>
std::string_view NameOf(Enum value, std::span<const std::string_view> names) {
  return names[std::to_underlying(value)];
}

template <typename Enum>
Enum Named(const Json& json, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, json.get<std::string>());
  if (found == names.end()) throw std::invalid_argument("unknown word " + json.dump());
  return static_cast<Enum>(found - names.begin());
}

Json ColumnToJson(const ColumnDef& column) {
  Json json = {{"name", column.name}, {"type", SqlTypeName(column.type)}};
  if (column.is_unsigned) json["unsigned"] = true;
  if (!column.nullable) json["nullable"] = false;
  if (column.length != 0) json["length"] = column.length;
  if (column.scale) json["scale"] = *column.scale;
  if (!column.charset.empty()) json["charset"] = column.charset;
  if (!column.labels.empty()) json["labels"] = column.labels;
  if (column.display_width != 0) json["display_width"] = column.display_width;
  if (column.zerofill) json["zerofill"] = true;
  if (!column.spatial_type.empty()) json["spatial_type"] = column.spatial_type;
  return json;
}

ColumnDef ColumnFromJson(const Json& json) {
  const auto type = SqlTypeNamed(json.at("type").get<std::string>());
  if (!type) throw std::invalid_argument("unknown type " + json.at("type").dump());
  ColumnDef column{.name = json.at("name"),
                   .type = *type,
                   .is_unsigned = json.value("unsigned", false),
                   .nullable = json.value("nullable", true),
                   .length = json.value("length", 0U),
                   .charset = json.value("charset", ""),
                   .labels = json.value("labels", std::vector<std::string>()),
                   .display_width = json.value("display_width", 0U),
                   .zerofill = json.value("zerofill", false),
                   .spatial_type = json.value("spatial_type", "")};
  if (json.contains("scale")) column.scale = json.at("scale").get<int>();
  return column;
}

void AddDefinition(const TableDef& table, Json& json) {
  json["charset"] = table.charset;
  json["engine"] = table.engine;
  Json& columns = json["columns"] = Json::array();
  for (const ColumnDef& column : table.columns) columns.push_back(ColumnToJson(column));
  for (const KeyDef& key : table.unique_keys) {
    json["keys"].push_back({{"name", key.name},
                            {"columns", key.columns},
                            {"prefix", key.is_prefix},
                            {"lengths", key.prefix_lengths}});
  }
  for (const IndexDef& index : table.other_indexes) {
    json["indexes"].push_back({{"name", index.name},
                               {"columns", index.columns},
                               {"origin", NameOf(index.origin, kOrigins)},
                               {"lengths", index.prefix_lengths}});
  }
  for (const ForeignKey& key : table.foreign_keys) {
    json["foreign_keys"].push_back({{"name", key.name},
                                    {"columns", key.columns},
                                    {"parent_database", key.parent.database},
                                    {"parent_table", key.parent.table},
                                    {"parent_columns", key.parent_columns},
                                    {"on_delete", NameOf(key.on_delete, kActions)},
                                    {"on_update", NameOf(key.on_update, kActions)}});
  }
}

TableDefPtr DefinitionFromJson(const TableName& name, const Json& json) {
  TableDef table{.name = name, .charset = json.at("charset"), .engine = json.at("engine")};
  table.columns.reserve(json.at("columns").size());
  for (const Json& column : json.at("columns")) table.columns.push_back(ColumnFromJson(column));

  const auto own_columns = [&table](const Json& key) {
    auto columns = key.at("columns").get<std::vector<std::string>>();
    for (const std::string& column : columns) {
      if (!table.ColumnIndex(column)) throw std::invalid_argument("a key names no column: " + column);
    }
    return columns;
  };
  for (const Json& key : json.value("keys", Json::array())) {
    table.unique_keys.push_back(
        {key.at("name"), own_columns(key), key.at("prefix"), key.at("lengths").get<Lengths>()});
  }
  for (const Json& index : json.value("indexes", Json::array())) {
    table.other_indexes.push_back({index.at("name"), index.at("columns").get<std::vector<std::string>>(),
                                   Named<IndexDef::Origin>(index.at("origin"), kOrigins),
                                   index.at("lengths").get<Lengths>()});
  }
  for (const Json& key : json.value("foreign_keys", Json::array())) {
    table.foreign_keys.push_back({.name = key.at("name"),
                                  .columns = own_columns(key),
                                  .parent = {key.at("parent_database"), key.at("parent_table")},
                                  .parent_columns = key.at("parent_columns").get<std::vector<std::string>>(),
                                  .on_delete = Named<ReferentialAction>(key.at("on_delete"), kActions),
                                  .on_update = Named<ReferentialAction>(key.at("on_update"), kActions)});
  }
  return std::make_shared<const TableDef>(std::move(table));
}

Json EntryToJson(const std::string& table, const Catalog::Entry& entry) {
  Json json = {{"table", table}, {"presence", NameOf(entry.presence, kPresences)}};
  if (!entry.doubt.empty()) json["doubt"] = entry.doubt;
  if (entry.table) AddDefinition(*entry.table, json);
  return json;
}

Catalog::Entry EntryFromJson(const TableName& name, const Json& json) {
  return {.presence = Named<Catalog::Presence>(json.at("presence"), kPresences),
          .table = json.contains("columns") ? DefinitionFromJson(name, json) : nullptr,
          .doubt = json.value("doubt", "")};
}

void AppendLine(const Json& json, std::string& text) {
  text += json.dump(-1, ' ', false, Json::error_handler_t::replace);
  text += '\n';
}

std::string LastLine(std::string_view lines) {
  return fmt::format("{{\"checksum\":\"{:016x}\"}}\n", XXH3_64bits(lines.data(), lines.size()));
}

/// Refuses what is nested deeper than any line that Serialize writes, since copying a document recurses.
Json ParseLine(std::string_view line) {
  constexpr int kDeepest = 8;
  return Json::parse(line, [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepest) throw std::invalid_argument("nested too deeply");
    return true;
  });
}

}  // namespace

std::string Catalog::Serialize() const {
  std::string text;
  AppendLine({{"catalog", kVersion}, {"folds_names", folds_names_}, {"complete", complete_}}, text);
  for (const auto& [name, database] : databases_.entries()) {
    Json json = {{"database", name},
                 {"presence", NameOf(database.presence, kPresences)},
                 {"complete", database.complete}};
    if (database.charset) json["charset"] = *database.charset;
    if (!database.doubt.empty()) json["doubt"] = database.doubt;
    AppendLine(json, text);
    for (const auto& [table, entry] : database.tables.entries()) AppendLine(EntryToJson(table, entry), text);
  }
  for (const auto& [session, name] : temporaries_) {
    AppendLine({{"temporary", name.table}, {"in", name.database}, {"session", session}}, text);
  }
  text += LastLine(text);
  return text;
}

Result<Catalog> Catalog::Deserialize(std::string_view text) try {
  const std::string_view lines = text.substr(0, text.size() - std::min(text.size(), LastLine("").size()));
  if (text.substr(lines.size()) != LastLine(lines)) throw std::invalid_argument("its checksum is wrong");

  const std::string_view first_line = lines.substr(0, lines.find('\n'));
  const Json header = ParseLine(first_line);
  if (header.at("catalog") != kVersion) {
    return Fail(ErrorKind::kBadData, "the saved schemas have format {}, and this levada reads format {}",
                header.at("catalog").dump(), kVersion)
        .Hint("run the version of levada that saved them, or a later one");
  }
  Catalog catalog(header.at("folds_names").get<bool>());
  catalog.complete_ = header.at("complete");

  std::optional<std::string> current;
  for (const auto line : std::views::split(lines.substr(first_line.size()), '\n')) {
    if (line.empty()) continue;
    const Json json = ParseLine(std::string_view(line));
    if (json.contains("database")) {
      Database database{.presence = Named<Presence>(json.at("presence"), kPresences),
                        .complete = json.at("complete"),
                        .doubt = json.value("doubt", "")};
      if (json.contains("charset")) database.charset = json.at("charset").get<std::string>();
      current = json.at("database").get<std::string>();
      catalog.databases_.Edit(*current) = std::move(database);
    } else if (json.contains("temporary")) {
      catalog.SetTemporary(json.at("session"), {json.at("in"), json.at("temporary")}, true);
    } else {
      if (!current) throw std::invalid_argument("a table is in no database");
      const TableName name{*current, json.at("table")};
      catalog.databases_.Edit(*current).tables.Edit(name.table) = EntryFromJson(name, json);
    }
  }
  return catalog;
} catch (const std::exception& error) {
  return Fail(ErrorKind::kBadData, "the saved schemas are damaged: {}", error.what());
}

}  // namespace levada::mysql
