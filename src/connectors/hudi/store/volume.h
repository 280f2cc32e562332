#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "connectors/hudi/store/storage.h"

namespace levada::hudi {

/// One kind of filesystem. The methods keep the promises of Storage's.
class Volume {
 public:
  using Entries = std::vector<Storage::Entry>;

  virtual ~Volume() = default;

  virtual Result<Entries> List(const std::string& directory, bool whole_tree) const = 0;
  virtual Result<bool> Exists(const std::string& path) const = 0;
  virtual Result<std::optional<std::string>> Read(const std::string& path) const = 0;
  virtual Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenToRead(const std::string& path) const = 0;
  virtual Result<std::shared_ptr<arrow::io::OutputStream>> OpenToWrite(const std::string& path) const = 0;
  virtual Result<std::shared_ptr<arrow::io::OutputStream>> OpenToStage(const std::string& staged,
                                                                       const std::string& /*path*/) const {
    return OpenToWrite(staged);
  }
  virtual Result<void> Adopt(const std::string& staged, const std::string& path) const = 0;
  virtual Result<void> Revoke(const std::string& path) const = 0;
  virtual Result<void> Write(const std::string& path, std::string_view contents) const = 0;
  virtual Result<void> Remove(std::span<const std::string> paths) const = 0;
  virtual Result<void> RemoveTree(const std::string& directory) const = 0;
  virtual Result<void> MakeDirectory(const std::string& path, bool durable) const = 0;
  virtual Result<void> Sync(const std::string& path) const = 0;
  virtual Result<void> Publish(const std::string& draft, const std::string& path) const = 0;
  virtual Result<void> Replace(const std::string& path, std::string_view contents) const = 0;
  virtual Result<Storage::Version> Fetch(const std::string& path) const = 0;

  /// Nothing if the file no longer has `tag`.
  virtual Result<std::optional<std::string>> Swap(const std::string& path, const std::string& tag,
                                                  std::string_view contents) const = 0;

  /// Waits for what is being written in the background, and forgets how that went.
  virtual void Settle() const {}

 protected:
  /// The files of `directory` at any depth, given its own entries.
  Result<Entries> Descend(const std::string& directory, Entries top) const;

  /// For a draft whose place is taken: an earlier attempt or owner may have published the very same.
  Result<void> CheckPublished(const std::string& draft, const std::string& path) const;
};

/// Fails unless the writer still holds its locks. A store asks before each request that changes something,
/// except in Swap.
using MayChange = std::function<Result<void>()>;

const Volume& Disks();

// `location` must outlive the result.
Result<std::unique_ptr<Volume>> ConnectToS3(const storage::Location& location, MayChange may_change);
Result<std::unique_ptr<Volume>> ConnectToHdfs(const storage::Location& location, MayChange may_change);

Error NoSuchFile(std::string_view path);
Error ChangedByAnother(std::string_view path);

/// A lock on a local file, which is made if need be. Nothing if it is held already.
Result<std::optional<File>> TryLockFile(const std::string& path);

/// `s3://bucket` and `/t` for `s3://bucket/t`. The first is empty for a local path.
std::pair<std::string_view, std::string_view> SplitPath(std::string_view path);

}  // namespace levada::hudi
