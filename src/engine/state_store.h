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

  /// What Load would give, without holding the directory or changing it. Safe beside the store that does.
  static Result<std::optional<Checkpoint>> Peek(const std::string& directory);

  /// Nothing if no checkpoint was ever saved. A damaged one is a kBadData error.
  Result<std::optional<Checkpoint>> Load();

  /// Durable on return. After a crash or a failure, Load gives either this checkpoint or the one before.
  Result<void> Save(const Checkpoint& checkpoint);

  /// Durably removes the checkpoint, whatever it holds.
  Result<void> Erase();

 private:
  StateStore(std::string directory, File lock) : directory_(std::move(directory)), lock_(std::move(lock)) {}

  void RemoveUnusedBlobs() const;

  std::string directory_;
  File lock_;
  std::set<std::string> saved_hashes_;  ///< Of the blobs that the saved checkpoint names.
};

}  // namespace levada
