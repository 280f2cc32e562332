#include "storage/listing.h"

#include <arrow/filesystem/filesystem.h>
#include <arrow/util/io_util.h>

#include <cerrno>

#include "storage/arrow_errors.h"

namespace levada::storage {
namespace {

bool IsHdfs(const arrow::fs::FileSystem& files) { return files.type_name() == "hdfs"; }

}  // namespace

Result<std::vector<arrow::fs::FileInfo>> ListFolder(arrow::fs::FileSystem& files, const std::string& folder,
                                                    bool whole_tree) {
  arrow::fs::FileSelector selector;
  selector.base_dir = folder;
  selector.allow_not_found = !IsHdfs(files);
  selector.recursive = whole_tree;
  arrow::Result<std::vector<arrow::fs::FileInfo>> listed = files.GetFileInfo(selector);
  if (IsHdfs(files) && arrow::internal::ErrnoFromStatus(listed.status()) == ENOENT)
    return std::vector<arrow::fs::FileInfo>();
  return Checked(std::move(listed), "listing", folder);
}

Result<arrow::fs::FileInfo> Examine(arrow::fs::FileSystem& files, const std::string& path) {
  arrow::fs::FileInfo info = LEVADA_TRY(Checked(files.GetFileInfo(path), "examining", path));
  if (info.type() != arrow::fs::FileType::NotFound || !IsHdfs(files)) return info;
  // A listing does report a fault. If it meets none, one may have passed since the first answer.
  LEVADA_TRY(ListFolder(files, path));
  return Checked(files.GetFileInfo(path), "examining", path);
}

}  // namespace levada::storage
