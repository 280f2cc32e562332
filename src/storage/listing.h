#pragma once

#include <arrow/filesystem/type_fwd.h>

#include <string>
#include <vector>

#include "base/result.h"

/// In HDFS, Arrow takes any fault for a path that is not there. These tell the two apart.
namespace levada::storage {

/// Empty if there is no such folder.
Result<std::vector<arrow::fs::FileInfo>> ListFolder(arrow::fs::FileSystem& files, const std::string& folder,
                                                    bool whole_tree = false);

/// Its type is NotFound only if the store says so.
Result<arrow::fs::FileInfo> Examine(arrow::fs::FileSystem& files, const std::string& path);

}  // namespace levada::storage
