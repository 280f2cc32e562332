#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "connectors/folders/found_file.h"
#include "connectors/folders/watched_file.h"
#include "storage/location.h"

namespace arrow::fs {
struct FileInfo;
}

namespace levada::folders {

/// The files that a URL names: one file, all below a folder, or those that match a pattern.
class Folder {
 public:
  enum class State : std::uint8_t {
    kFinished,
    kYoung,       ///< It may be finished, but changed too lately to tell.
    kUnfinished,  ///< It is open for writing, or is no longer as it was listed.
  };

  static Result<Folder> Reach(const storage::Location& location);

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] bool is_one_file() const { return is_one_file_; }

  /// The folder's last name, or that of the one file less its extensions.
  [[nodiscard]] std::string name() const;

  /// The oldest first. Leaves out those that are empty or only links to another, and those whose names say
  /// that they are hidden or unfinished. A folder in S3 exists only once it has files, so it need not unless
  /// `must_exist`.
  [[nodiscard]] Result<std::vector<FoundFile>> List(bool must_exist) const;

  [[nodiscard]] Result<State> StateOf(const FoundFile& file, std::chrono::milliseconds settle) const;

  [[nodiscard]] Result<std::shared_ptr<WatchedFile>> Open(const FoundFile& file) const;

 private:
  [[nodiscard]] Result<arrow::fs::FileInfo> ExamineRoot() const;
  Result<void> Gather(const std::string& folder, std::vector<FoundFile>& files) const;
  [[nodiscard]] FoundFile Describe(const arrow::fs::FileInfo& info) const;

  std::shared_ptr<arrow::fs::FileSystem> system_;
  storage::Storage storage_ = storage::Storage::kLocal;
  std::string root_;     ///< It ends in a slash only if that is all.
  std::string pattern_;  ///< For paths below the root. Empty if all are wanted.
  bool is_one_file_ = false;
  bool is_known_folder_ = false;
};

}  // namespace levada::folders
