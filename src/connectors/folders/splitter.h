#pragma once

#include <memory>

#include "connectors/folders/folder_source.h"
#include "engine/spread/splitter.h"

namespace levada::folders {

/// Its splits are whole files. `settings` must outlive it.
std::unique_ptr<SourceSplitter> MakeSplitter(const FolderSettings& settings);

}  // namespace levada::folders
