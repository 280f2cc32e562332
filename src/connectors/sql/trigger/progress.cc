#include "connectors/sql/trigger/progress.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "connectors/sql/trigger/phrases.h"
#include "engine/saved_position.h"

namespace levada::sql::trigger {
namespace {

using Json = nlohmann::json;

constexpr int kFormat = 1;
constexpr const char* kSplit = "triggers";
constexpr const char* kInFlight = "triggers.in_flight";
constexpr auto kPhases = std::to_array<std::string_view>({"new", "stale", "copying", "following"});

/// Throws if it is damaged.
Position FromJson(const Json& saved, const Checkpoint& checkpoint) {
  Position position;
  for (const Json& table : saved.at("tables")) {
    const auto phase = std::ranges::find(kPhases, table.at("phase").get<std::string>());
    position.tables[{table.at("database"), table.at("table")}] = std::make_shared<const Progress>(
        phase == kPhases.end() ? Progress::Phase::kStale
                               : static_cast<Progress::Phase>(phase - kPhases.begin()),
        table.at("log"), table.at("batch"), table.at("marks"), table.at("copied"));
  }
  if (!saved.contains("parcels")) return position;
  InFlight in_flight{.parcels = saved.at("parcels")};
  if (const auto blob = checkpoint.blobs.find(kInFlight); blob != checkpoint.blobs.end()) {
    for (const Json& row : Json::parse(blob->second->bytes)) in_flight.rows[row.at(0)] = {.hash = row.at(1)};
  }
  position.in_flight = std::make_shared<const InFlight>(std::move(in_flight));
  return position;
}

}  // namespace

bool Progress::Remark(std::span<const Mark> now) {
  constexpr std::size_t kDigits = 12;
  bool is_covered = true;
  std::vector<std::string> hashes;
  for (const Mark& mark : now) {
    hashes.push_back(Digest(mark.text, kDigits));
    is_covered = is_covered && (!mark.brings_rows || std::ranges::binary_search(marks, hashes.back()));
  }
  std::ranges::sort(hashes);
  is_covered = is_covered && std::ranges::includes(hashes, marks);
  marks = std::move(hashes);
  return is_covered;
}

Result<Position> Position::Read(const Checkpoint& checkpoint) {
  const auto split = checkpoint.splits.find(kSplit);
  if (split == checkpoint.splits.end()) {
    if (checkpoint.splits.empty()) return Position();
    return Fail(ErrorKind::kConfig, "this pipeline's saved position is not one of capture=trigger")
        .Hint("{}", kStartAfresh);
  }
  try {
    const Json saved = Json::parse(split->second);
    if (saved.at("format") == kFormat) return FromJson(saved, checkpoint);
    return Fail(ErrorKind::kConfig, "this pipeline's saved position is of a later levada");
  } catch (const Json::exception&) {
    return Fail(ErrorKind::kBadData, "this pipeline's saved position is damaged");
  }
}

Checkpoint Position::ToCheckpoint(std::string scheme) const {
  Checkpoint checkpoint{.source = std::move(scheme)};
  Json saved{{"format", kFormat}, {"tables", Json::array()}};
  for (const auto& [name, progress] : tables) {
    saved["tables"].push_back({{"database", name.database},
                               {"table", name.table},
                               {"phase", kPhases[std::to_underlying(progress->phase)]},
                               {"log", progress->log},
                               {"batch", progress->batch},
                               {"marks", progress->marks},
                               {"copied", progress->copied}});
  }
  if (in_flight) saved["parcels"] = in_flight->parcels;
  if (in_flight && !in_flight->rows.empty()) {
    Json rows = Json::array();
    for (const auto& [id, row] : in_flight->rows) rows.push_back(Json::array({id, row.hash}));
    checkpoint.blobs[kInFlight] = Blob::Make(rows.dump());
  }
  checkpoint.splits[kSplit] = saved.dump();
  return checkpoint;
}

}  // namespace levada::sql::trigger
