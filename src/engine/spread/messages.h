#pragma once

#include <cstdint>
#include <string>

#include "engine/spread/packing.h"
#include "engine/spread/splitter.h"
#include "model/checkpoint.h"

/// Between the coordinator and the tasks that read the source.
namespace levada {

void to_json(nlohmann::json& json, const Checkpoint& checkpoint);
void from_json(const nlohmann::json& json, Checkpoint& checkpoint);
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Split, text, rows, bytes)

namespace spread {

struct ReadBrief {
  Checkpoint shared;
  std::string sink;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadBrief, shared, sink)

struct ReadTask {
  std::uint64_t number = 0;
  Split split;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadTask, number, split)

struct ReadReport {
  std::string sink;
  double scale = 1;  ///< See Sample.
  std::uint64_t rows = 0;
  std::uint64_t rejected = 0;
  std::string letters;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadReport, sink, scale, rows, rejected, letters)

}  // namespace spread
}  // namespace levada
