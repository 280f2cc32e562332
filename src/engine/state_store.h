#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/file.h"
#include "base/result.h"
#include "model/checkpoint.h"

namespace levada {

/// Keeps one pipeline's checkpoint in its state directory, for a sink that has nowhere of its own to put it.
/// Called from one thread at a time. docs/state.md describes the files.
class StateStore {
 public:
  /// Creates `directory` if need be, and holds it until destroyed. Fails if another store holds it.
  static Result<StateStore> Open(const std::string& directory);

  /// Nothing if no checkpoint was ever saved.
  Result<std::optional<Checkpoint>> Load();

  /// Durable on return. After a crash or a failure, Load gives either this checkpoint or the one before.
  Result<void> Save(const Checkpoint& checkpoint);

 private:
  StateStore(std::string directory, File lock) : directory_(std::move(directory)), lock_(std::move(lock)) {}

  [[nodiscard]] std::string CheckpointPath() const { return directory_ + "/checkpoint.json"; }
  [[nodiscard]] std::string BlobDirectory() const { return directory_ + "/blobs"; }
  [[nodiscard]] Result<Checkpoint> ReadCheckpoint() const;
  void RemoveUnusedBlobs() const;

  std::string directory_;
  File lock_;
  std::set<std::string> saved_hashes_;  ///< Of the blobs that the saved checkpoint names.
};

}  // namespace levada
