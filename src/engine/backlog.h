#pragma once

#include <cstdint>

namespace levada {

/// How much a source holds beyond a position.
struct Backlog {
  enum class Unit : std::uint8_t { kBytes, kRecords, kFiles, kCommits };

  std::uint64_t amount = 0;
  Unit unit = Unit::kRecords;
};

}  // namespace levada
