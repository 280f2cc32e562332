#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "storage/location.h"

namespace arrow::io {
class OutputStream;
class RandomAccessFile;
}  // namespace arrow::io

namespace levada::hudi {

class Volume;

/// Within `.hoodie`: what levada keeps for itself, and the part of it that a restart throws away.
inline constexpr std::string_view kOwnDirectory = ".levada";
inline constexpr std::string_view kScratchDirectory = ".levada/scratch";

/// Where tables lie, and the promises about crashes and owners that they need. A path is whole: `/lake/t` on
/// this machine, or `s3://bucket/t` or `hdfs://host/t` in the store that this was made for. A passing fault
/// of a store is kTransient. Copies share their connections and locks. Safe to call from many threads.
class Storage {
 public:
  struct Entry {
    std::string name;
    bool is_directory = false;
    std::uint64_t bytes = 0;
  };

  /// A small file as it was at one moment.
  struct Version {
    std::string contents;
    std::string tag;  ///< Changes with the file. Empty if there is none.
  };

  /// Held until it is destroyed or the process ends.
  using Lock = std::shared_ptr<const void>;

  /// Only the machine's own disks.
  Storage();

  /// For a task of the process that holds the locks. It needs none itself, and has `scratch` to itself.
  [[nodiscard]] Storage ForTask(std::string scratch) const;

  /// Empty if there is no such directory.
  Result<std::vector<Entry>> List(const std::string& directory) const;
  /// The files at any depth, hidden ones too, named by their paths from `directory`.
  Result<std::vector<Entry>> ListTree(const std::string& directory) const;
  Result<bool> Exists(const std::string& path) const;
  Result<std::string> Read(const std::string& path) const;
  Result<std::optional<std::string>> ReadIfThere(const std::string& path) const;
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenToRead(const std::string& path) const;

  /// For a data file, whose name must never have been used. In a store it appears only after Close, and is
  /// known to have done so only after Sync.
  Result<std::shared_ptr<arrow::io::OutputStream>> OpenToWrite(const std::string& path) const;

  /// For a data file that appears at `path` only if some process adopts it. Until then it is known by the
  /// hidden name `staged`, which is the one to Sync.
  Result<std::shared_ptr<arrow::io::OutputStream>> OpenToStage(const std::string& staged,
                                                               const std::string& path) const;

  /// Moves none of the file's bytes. Its directory must exist.
  Result<void> Adopt(const std::string& staged, const std::string& path) const;

  /// Sees to it that what another process has begun to write at `path` never appears.
  Result<void> Revoke(const std::string& path) const;

  // These three promise nothing about a crash until Sync has been called on the file and on its directory.
  Result<void> Write(const std::string& path, std::string_view contents) const;
  /// Also removes Hadoop's checksum of the file. One that is not there is no error.
  Result<void> Remove(const std::string& path) const;
  /// In any order, and few requests. The paths are all local, or none is.
  Result<void> RemoveAll(std::span<const std::string> paths) const;

  Result<void> RemoveTree(const std::string& directory) const;

  /// Makes the missing parents too. A `durable` one survives a crash.
  Result<void> MakeDirectory(const std::string& path, bool durable = true) const;

  /// For a file's contents, or a directory's names.
  Result<void> Sync(const std::string& path) const;

  /// Durably gives the synced file `draft` the name `path`, in one step. Fails if `path` exists, or `draft`
  /// has been removed.
  Result<void> Publish(const std::string& draft, const std::string& path) const;

  /// After a crash, `path` holds either what it did or all of `contents`.
  Result<void> Replace(const std::string& path, std::string_view contents) const;

  // For a file that decides between owners, and that nothing else reads or writes.
  Result<Version> Fetch(const std::string& path) const;
  /// Replace, if the file still has `tag`. Returns its new one.
  Result<std::string> Swap(const std::string& path, const std::string& tag, std::string_view contents) const;

  /// Null if it is held already. In a store this is a lease: a dead owner's is waited out, and nothing can be
  /// changed there without it.
  Result<Lock> TryLockPipeline(const std::string& path) const;

  /// Null if it is held already. The pipeline's lock must be taken first, and outlive this one.
  Result<Lock> TryLockTable(const std::string& table_path) const;

  /// Makes and returns a local directory for files that a restart throws away. That is `scratch` itself if it
  /// is local, and else one that stands for it.
  Result<std::string> LocalScratch(const std::string& scratch) const;

 private:
  friend class StorageOptions;
  class Store;

  Result<const Volume*> VolumeOf(const std::string& path) const;

  std::shared_ptr<Store> store_;  ///< Null if there are only the disks.
  std::string task_scratch_;      ///< Empty unless it is a task's.
};

/// The options that say how to reach a table's store.
class StorageOptions {
 public:
  void Declare(OptionSet& options);

  /// Those that only a writer has, beside the others.
  void DeclareLease(OptionSet& options);

  /// For the store of `path`, which WholePath gave. Reaches nothing. A writer needs `spill_directory`.
  [[nodiscard]] Result<Storage> StorageFor(const std::string& path, std::string spill_directory = "") const;

 private:
  storage::Location location_{storage::Storage::kS3};
  std::chrono::milliseconds lease_ = std::chrono::seconds(20);
};

/// A path as a user gave it, made whole and plain. Fails, naming the scheme, if no table can be there.
Result<std::string> WholePath(std::string_view path);

inline bool IsLocal(std::string_view path) { return path.starts_with('/'); }

/// As Hadoop spells a whole path.
inline std::string UriOf(const std::string& path) { return IsLocal(path) ? "file:" + path : path; }

std::string ParentOf(std::string_view path);
std::string_view NameOf(std::string_view path);

/// `directory/name`, or whichever of them is not empty.
std::string Join(std::string_view directory, std::string_view name);

/// The way from the directory `from` to `to`, and back to a whole path.
std::string RelativePath(const std::string& from, const std::string& to);
std::string ResolvePath(const std::string& from, const std::string& relative);

}  // namespace levada::hudi
