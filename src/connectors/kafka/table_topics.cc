#include "connectors/kafka/table_topics.h"

#include <nlohmann/json.hpp>

namespace levada::kafka {
namespace {

using Json = nlohmann::json;

constexpr int kVersion = 1;
constexpr const char* kBlobName = "kafka topics";

}  // namespace

Result<TableTopics> TableTopics::TakeFrom(Checkpoint& checkpoint) {
  TableTopics taken;
  const auto blob = checkpoint.blobs.extract(kBlobName);
  if (!blob) return taken;
  try {
    const Json stored = Json::parse(blob.mapped()->bytes);
    if (const int version = stored.at("version"); version > kVersion) {
      return Fail(ErrorKind::kConfig,
                  "the saved list of topics has format {}, and this levada reads only format {}", version,
                  kVersion);
    }
    for (const Json& table : stored.at("tables")) {
      table.at("topics").get_to(taken.topics_[{table.at("database"), table.at("table")}]);
    }
  } catch (const Json::exception&) {
    return Fail(ErrorKind::kBadData, "the saved list of topics is damaged");
  }
  return taken;
}

void TableTopics::AddTo(Checkpoint& checkpoint) {
  if (topics_.empty()) return;
  if (!blob_) {
    Json stored{{"version", kVersion}};
    for (const auto& [name, topics] : topics_) {
      stored["tables"].push_back({{"database", name.database}, {"table", name.table}, {"topics", topics}});
    }
    blob_ = Blob::Make(stored.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  checkpoint.blobs[kBlobName] = blob_;
}

void TableTopics::Note(const TableName& table, const std::string& topic) {
  if (topics_[table].insert(topic).second) blob_ = nullptr;
}

std::set<std::string> TableTopics::Of(const TableName& table) const {
  const auto found = topics_.find(table);
  return found == topics_.end() ? std::set<std::string>() : found->second;
}

}  // namespace levada::kafka
