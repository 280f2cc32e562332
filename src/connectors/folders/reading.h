#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "connectors/folders/folder_source.h"

namespace levada::folders {

/// Source::Read.
Result<void> ReadFolder(const FolderSettings& settings, const SourceRun& run);

struct DueFile {
  FoundFile file;
  std::uint64_t skip = 0;  ///< The records that an earlier run delivered.
};

struct DueFiles {
  std::vector<DueFile> files;
  Checkpoint end;  ///< Where the source stands after them.
};

/// What a `once` run would read, in its order. Opens no file.
Result<DueFiles> ListDue(const FolderSettings& settings, SourceRun run);

/// Emits the records of some of those. Its checkpoints say only what it has inferred.
Result<void> ReadDue(const FolderSettings& settings, const SourceRun& run, std::span<const DueFile> files);

}  // namespace levada::folders
