#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/file.h"
#include "base/result.h"
#include "connectors/tail/file_status.h"

namespace levada::tail {

/// The bytes of an open file; of a gzip file, those that it unpacks to. The file may still be growing.
class Content {
 public:
  /// So many first bytes of a plain file are read only once for each status.
  static constexpr std::size_t kHeadBytes = 1024;

  /// Null if `path` no longer names the file `id`.
  static Result<std::unique_ptr<Content>> Open(const std::string& path, const FileId& id);

  explicit Content(File file);
  ~Content();

  /// Asks the file anew.
  Result<FileStatus> Refresh();
  [[nodiscard]] const FileStatus& status() const { return status_; }

  /// Gives fewer bytes only at the end. In a packed file, a read before the last one's start is slow.
  Result<std::size_t> ReadAt(std::uint64_t offset, std::span<char> into);

  /// As ReadAt, but a read from 0 of up to kHeadBytes may miss what was written after Open or Refresh.
  Result<std::string> Read(std::uint64_t offset, std::size_t count);

  /// Unpacks a packed file to find out.
  Result<std::uint64_t> Length();

  [[nodiscard]] bool packed() const { return unpacker_ != nullptr; }

  /// After a read that reached the end: whether that was before the end of the compressed stream.
  [[nodiscard]] bool cut_short() const;

  /// Why a packed file can be read no further. Empty if nothing is wrong so far.
  [[nodiscard]] std::string damage() const;

 private:
  class Unpacker;

  Result<void> TakeStatus(const FileStatus& status);
  Result<std::string> ReadAnew(std::uint64_t offset, std::size_t count);

  File file_;
  FileStatus status_;
  std::optional<std::string> head_;
  bool knows_kind_ = false;
  std::unique_ptr<Unpacker> unpacker_;
};

}  // namespace levada::tail
