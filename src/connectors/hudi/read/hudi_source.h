#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "connectors/hudi/store/storage.h"
#include "engine/round_pacer.h"
#include "engine/source.h"

namespace levada::hudi {

enum class OnDelete : std::uint8_t { kFollow, kIgnore };

struct SourceSettings {
  std::string path;  ///< Whole.
  std::string table;
  std::string start = "snapshot";
  OnDelete deletes = OnDelete::kFollow;
  bool meta_columns = false;
  std::chrono::milliseconds interval{1000};
  RoundOptions rounds;  ///< Their size is in commits.
};

/// Takes no lock and writes nothing. Reaches no filesystem until Read.
std::unique_ptr<Source> MakeSource(Storage storage, SourceSettings settings);

}  // namespace levada::hudi
