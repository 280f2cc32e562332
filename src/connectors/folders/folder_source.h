#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "connectors/folders/file_readers.h"
#include "connectors/folders/streamer_position.h"
#include "engine/round_pacer.h"
#include "engine/source.h"
#include "formats/decode/options.h"
#include "storage/location.h"

namespace levada::folders {

enum class OnChange : std::uint8_t { kStop, kReread, kIgnore };

struct FolderSettings {
  storage::Location location;
  std::string scheme;
  decode::DecodeOptions decoding;
  FileKind kind = FileKind::kUnknown;  ///< If unknown, each file's name says.
  TextOptions text;
  std::string table;
  OnChange changed = OnChange::kStop;
  std::chrono::milliseconds rescan{1000};
  std::chrono::milliseconds settle{5000};
  RoundOptions rounds;  ///< Its size counts the bytes of files.
  StreamerPosition::Options streamer;
  bool has_folder_columns = false;
  std::vector<std::string> folder_names;
};

/// Reaches no filesystem until Read.
std::unique_ptr<Source> MakeFolderSource(FolderSettings settings);

}  // namespace levada::folders
