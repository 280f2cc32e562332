#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "storage/location.h"

namespace levada::files {

/// A file that is being written. One that is destroyed unfinished may be left in any state.
class Output {
 public:
  virtual ~Output() = default;

  virtual Result<void> Write(std::string_view bytes) = 0;

  /// Makes the contents durable. The name is, once Store::SyncFolder has been called too.
  virtual Result<void> Finish() = 0;
};

/// A filesystem, with the durability that Arrow leaves to its callers. Paths are absolute, as Arrow spells
/// them. Safe to call from many threads.
class Store {
 public:
  virtual ~Store() = default;

  /// The names of the files in a folder, which need not exist.
  [[nodiscard]] virtual Result<std::vector<std::string>> List(const std::string& folder) const = 0;
  [[nodiscard]] virtual Result<std::vector<std::string>> ListFolders(const std::string& folder) const = 0;
  [[nodiscard]] virtual Result<bool> Exists(const std::string& path) const = 0;
  [[nodiscard]] virtual Result<std::string> Read(const std::string& path) const = 0;

  /// Durably makes a folder and its parents, where a store has such things.
  virtual Result<void> MakeFolder(const std::string& folder) const = 0;

  /// Makes a folder that is private to the user, and if it `locks`, keeps other processes from it for as long
  /// as the result lives. A store that cannot do so only makes the folder.
  virtual Result<std::optional<File>> Occupy(const std::string& folder, bool locks) const = 0;

  /// Holds little memory however much is written, so that many can be open.
  virtual Result<std::unique_ptr<Output>> Create(const std::string& path) const = 0;

  /// Durably writes a new file that appears whole. A crash may leave another whose name starts with `path`.
  virtual Result<void> Put(const std::string& path, std::string_view contents) const = 0;

  /// `to` appears whole, no later than `from` goes. Durable once the folder of `to` is synced.
  virtual Result<void> Move(const std::string& from, const std::string& to) const = 0;

  /// Succeeds if the file is gone already.
  virtual Result<void> Remove(const std::string& path) const = 0;

  virtual Result<void> SyncFolder(const std::string& folder) const = 0;
};

/// What is bound for S3 waits in `spill_directory` until it is finished.
Result<std::unique_ptr<Store>> OpenStore(const storage::Location& location, std::string spill_directory);

/// What precedes the last slash.
std::string FolderOf(std::string_view path);

}  // namespace levada::files
