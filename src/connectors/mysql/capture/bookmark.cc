#include "connectors/mysql/capture/bookmark.h"

#include <nlohmann/json.hpp>

#include "base/strings.h"

namespace levada::mysql {
namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 1;
constexpr std::string_view kXaPrefix = "xa ";

/// Names come from the server in UTF-8, but a file's name need not.
std::string Dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json CopyToJson(const CopyState& copy) {
  const TableProgress& progress = copy.progress;
  Json json{{"finished", copy.finished},     {"scanned", progress.scanned},       {"torn", progress.torn},
            {"key", progress.key_signature}, {"collations", progress.collations}, {"holes", Json::array()}};
  if (progress.frontier) json["frontier"] = ToHex(*progress.frontier);
  for (const RowKey& hole : progress.holes) json["holes"].push_back(ToHex(hole));
  return json;
}

std::string TablesToText(const std::vector<TableName>& tables) {
  Json json = Json::array();
  for (const TableName& name : tables) json.push_back(Json::array({name.database, name.table}));
  return Dump(json);
}

// The readers below throw on damage, as the JSON library does.

std::vector<TableName> TablesFromText(std::string_view text) {
  std::vector<TableName> tables;
  for (const Json& name : Json::parse(text)) tables.push_back({name.at(0), name.at(1)});
  return tables;
}

CopyState CopyFromJson(const Json& json, std::vector<TableName> tables) {
  CopyState copy{.tables = std::make_shared<const std::vector<TableName>>(std::move(tables)),
                 .finished = json.at("finished"),
                 .progress = {.scanned = json.at("scanned"),
                              .torn = json.at("torn"),
                              .key_signature = json.at("key"),
                              .collations = json.at("collations")}};
  const auto key = [](const Json& digits) {
    if (auto bytes = FromHex(digits.get<std::string>())) return std::move(*bytes);
    throw std::invalid_argument("a key is not hexadecimal");
  };
  if (json.contains("frontier")) copy.progress.frontier = key(json.at("frontier"));
  for (const Json& hole : json.at("holes")) copy.progress.holes.insert(key(hole));
  if (copy.finished >= copy.tables->size() || (copy.progress.scanned && copy.progress.holes.empty())) {
    throw std::invalid_argument("its copy has nothing left to do");
  }
  return copy;
}

Result<Bookmark> Read(const Checkpoint& checkpoint) {
  const Json json = Json::parse(checkpoint.splits.at("binlog"));
  if (json.at("version") != kFormatVersion) {
    return Fail(ErrorKind::kConfig, "it has format {}, and this levada reads format {}",
                Dump(json.at("version")), kFormatVersion)
        .Hint("use the levada that wrote it, or a later one");
  }
  Bookmark bookmark;
  StreamPosition& position = bookmark.position;
  position.server = json.at("server");
  position.file.name = std::make_shared<const std::string>(json.at("file"));
  position.file.created = json.at("file_created");
  position.point = {FileNumber(*position.file.name), json.at("offset")};
  position.gtids = LEVADA_TRY(GtidSet::Parse(json.at("gtids").get<std::string>()));
  position.follows_gtids = json.at("follows_gtids");
  if (const auto partial = json.find("partial"); partial != json.end()) {
    position.partial = {partial->at("gtid"), partial->at("records"), partial->at("row_bytes")};
  }
  bookmark.selection = std::make_shared<const Selection>(json.at("tables"), json.at("exclude"));
  bookmark.catalog = std::make_shared<const FrozenCatalog>(
      LEVADA_TRY(Catalog::Deserialize(checkpoint.blobs.at("catalog")->bytes)));
  if (json.contains("copy"))
    bookmark.copy = CopyFromJson(json.at("copy"), TablesFromText(checkpoint.blobs.at("copy")->bytes));
  for (const auto& [name, blob] : checkpoint.blobs) {
    if (name == "retired") bookmark.retired = RetiredNames(TablesFromText(blob->bytes));
    if (name == "stale") bookmark.stale = TablesFromText(blob->bytes);
    if (name.starts_with(kXaPrefix)) bookmark.prepared[name.substr(kXaPrefix.size())] = blob;
  }
  return bookmark;
}

}  // namespace

std::shared_ptr<const Blob> FrozenCatalog::blob() const {
  std::call_once(serialised_, [this] { blob_ = Blob::Make(catalog_.Serialize()); });
  return blob_;
}

Result<Bookmark> Bookmark::FromCheckpoint(const Checkpoint& checkpoint) {
  try {
    return Read(checkpoint).While("reading the checkpoint");
  } catch (const std::exception& error) {
    return Fail(ErrorKind::kBadData, "the checkpoint is damaged: {}", error.what());
  }
}

Checkpoint Bookmark::ToCheckpoint() const {
  Json json{{"version", kFormatVersion},
            {"server", position.server},
            {"file", *position.file.name},
            {"file_created", position.file.created},
            {"offset", position.point.offset},
            {"gtids", position.gtids.ToString()},
            {"follows_gtids", position.follows_gtids},
            {"tables", selection->include},
            {"exclude", selection->exclude}};
  if (const auto& partial = position.partial) {
    json["partial"] = {
        {"gtid", partial->gtid}, {"records", partial->records}, {"row_bytes", partial->row_bytes}};
  }

  Checkpoint checkpoint{.source = position.server.empty() ? "binlog" : "mysql"};
  checkpoint.blobs["catalog"] = catalog->blob();
  if (!copy.remaining().empty()) {
    json["copy"] = CopyToJson(copy);
    checkpoint.blobs["copy"] = Blob::Make(TablesToText(*copy.tables));
  }
  if (!retired.names().empty()) checkpoint.blobs["retired"] = Blob::Make(TablesToText(retired.names()));
  if (!stale.empty()) checkpoint.blobs["stale"] = Blob::Make(TablesToText(stale));
  for (const auto& [id, blob] : prepared) checkpoint.blobs[std::string(kXaPrefix) + id] = blob;
  checkpoint.splits["binlog"] = Dump(json);
  return checkpoint;
}

}  // namespace levada::mysql
