#pragma once

#include <memory>

#include "connectors/folders/folder_source.h"
#include "engine/inspector.h"

namespace levada::folders {

/// Lists the files, and reads no records. Must not outlive `settings`.
std::unique_ptr<SourceInspector> MakeInspector(const FolderSettings& settings);

}  // namespace levada::folders
