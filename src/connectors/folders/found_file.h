#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/change_batch.h"

namespace levada::folders {

/// What a file is known by. Checkpoints store both numbers.
struct FileId {
  std::uint64_t name = 0;   ///< A hash of its path within the folder.
  std::uint64_t stamp = 0;  ///< A hash of its size and time, whose lowest bit is 0.

  bool operator==(const FileId&) const = default;
};

struct FoundFile {
  /// Its path within the folder.
  [[nodiscard]] std::string_view name() const { return std::string_view(path).substr(name_at); }

  std::string path;  ///< As Arrow spells it.
  std::size_t name_at = 0;
  std::int64_t size = 0;
  Instant time;
  FileId id;
};

}  // namespace levada::folders
