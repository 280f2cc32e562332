#include "connectors/sql/poll/progress.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/json_reader.h"

namespace levada::sql {
namespace {

constexpr int kFormatVersion = 1;
constexpr auto kPhases = std::to_array<std::string_view>({"new", "stale", "copying", "catching", "polling"});

std::string Json(std::string_view text) {
  ByteBuffer json;
  AppendJsonString(text, json);
  return std::string(json.view());
}

std::string Json(const Sighting& sighting) {
  return fmt::format(R"({{"value":{},"time":{}}})", Json(sighting.value), sighting.time);
}

Error Damaged() { return Fail(ErrorKind::kBadData, "it is damaged"); }

Result<Sighting> SightingOf(std::string_view json) {
  const JsonObject object = LEVADA_TRY(JsonObject::Parse(json));
  std::optional<std::string> value = object.Text("value");
  const std::optional<Micros> time = object.Integer("time");
  if (!value || !time) return Damaged();
  return Sighting{*std::move(value), *time};
}

}  // namespace

Result<Progress> Progress::Decode(std::string_view json) {
  const JsonObject object = LEVADA_TRY(JsonObject::Parse(json));
  if (object.Integer("version") != kFormatVersion) {
    return Fail(ErrorKind::kConfig, "it has format {}, and this levada reads {}",
                object.Find("version").value_or("none"), kFormatVersion)
        .Hint("use the levada that wrote it, or a later one");
  }
  const auto* phase = std::ranges::find(kPhases, object.Text("phase").value_or(""));
  if (phase == kPhases.end()) return Damaged();
  Progress progress{.cursor = object.Text("cursor").value_or(""),
                    .phase = static_cast<Phase>(phase - kPhases.begin()),
                    .reads_nulls = object.Get("reads_nulls") == "true",
                    .zone_offset = object.Integer("zone_offset").value_or(0),
                    .sent = object.Text("sent").value_or("")};
  progress.copied = LEVADA_TRY(object.Texts("copied"));
  if (const auto floor = object.Get("floor")) {
    Sighting sighting = LEVADA_TRY(SightingOf(*floor));
    progress.floor = Floor{std::move(sighting), object.Get("closed") == "true"};
  }
  for (const std::string_view sighting : LEVADA_TRY(JsonItems(object.Get("sightings").value_or("[]"))))
    progress.sightings.push_back(LEVADA_TRY(SightingOf(sighting)));
  return progress;
}

std::string Progress::Encode() const {
  std::vector<std::string> seen;
  seen.reserve(sightings.size());
  for (const Sighting& sighting : sightings) seen.push_back(Json(sighting));
  return fmt::format(
      R"({{"version":{},"cursor":{},"phase":"{}","copied":{},"floor":{},"closed":{},"sightings":[{}],)"
      R"("reads_nulls":{},"zone_offset":{},"sent":"{}"}})",
      kFormatVersion, Json(cursor), kPhases.at(std::to_underlying(phase)), EncodePlace(copied),
      floor ? Json(*floor) : "null", floor && floor->is_closed, fmt::join(seen, ","), reads_nulls,
      zone_offset, sent);
}

const Sighting* Progress::Top() const {
  if (!sightings.empty()) return &sightings.back();
  return floor ? &*floor : nullptr;
}

void Progress::Add(Sighting sighting) {
  constexpr std::size_t kMostSightings = 16;
  sightings.push_back(std::move(sighting));
  if (sightings.size() <= kMostSightings) return;
  const auto span_around = [this](std::size_t i) { return sightings[i + 1].time - sightings[i - 1].time; };
  std::size_t least_missed = 1;
  for (std::size_t i = 2; i + 1 < sightings.size(); ++i) {
    if (span_around(i) < span_around(least_missed)) least_missed = i;
  }
  sightings.erase(sightings.begin() + static_cast<std::ptrdiff_t>(least_missed));
}

}  // namespace levada::sql
