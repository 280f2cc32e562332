#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace levada {

/// An open file descriptor, closed on destruction. Errors name its path.
class File {
 public:
  /// `flags` are those of open(2). A new file is private to the user.
  static Result<File> Open(std::string path, int flags);

  /// A file in `directory`, which is created if need be, that has no name and so cannot outlive the process.
  static Result<File> Temporary(const std::string& directory);

  File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  File(File&& other) noexcept : File(std::exchange(other.descriptor_, -1), std::move(other.path_)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Fills `into` from `offset` and returns the bytes read, which are fewer only at the end of the file.
  Result<std::size_t> ReadAt(std::uint64_t offset, std::span<char> into) const;
  Result<void> WriteAt(std::uint64_t offset, std::string_view bytes) const;
  Result<void> Sync() const;

 private:
  int descriptor_;
  std::string path_;
};

/// Makes a file's contents, or a directory's names, survive a crash.
Result<void> SyncPath(const std::string& path);

/// Makes `path` and its parents. The last is private to the user if it is new.
Result<void> MakeDirectory(const std::string& path);

/// The whole of a file or pipe. One longer than `limit` is an error.
Result<std::string> ReadFile(const std::string& path, std::size_t limit);

/// Durably replaces `path`: after a crash it holds either its old contents or all of `contents`.
Result<void> ReplaceFile(const std::string& path, std::string_view contents);

/// How many files the process may have open, once it has raised its own limit as far as it may.
std::size_t ClaimDescriptors();

}  // namespace levada
