#include "engine/spread/messages.h"

#include <map>

namespace levada {

using Texts = std::map<std::string, std::string>;

void to_json(nlohmann::json& json, const Checkpoint& checkpoint) {
  Texts blobs;
  for (const auto& [name, blob] : checkpoint.blobs) blobs[name] = blob->bytes;
  json = {{"source", checkpoint.source}, {"splits", checkpoint.splits}, {"blobs", blobs}};
}

void from_json(const nlohmann::json& json, Checkpoint& checkpoint) {
  json.at("source").get_to(checkpoint.source);
  json.at("splits").get_to(checkpoint.splits);
  for (auto& [name, bytes] : json.at("blobs").get<Texts>())
    checkpoint.blobs[name] = Blob::Make(std::move(bytes));
}

}  // namespace levada
