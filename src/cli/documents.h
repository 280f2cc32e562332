#pragma once

#include <vector>

#include "cli/arguments.h"
#include "config/setting.h"

namespace levada::cli {

/// A document for each pipeline of `command`: its file's, translated if that is another tool's, or one empty
/// document; with the flags laid over them. None if something was added to `problems`.
std::vector<Setting> ReadDocuments(const RunCommand& command, Problems& problems);

}  // namespace levada::cli
