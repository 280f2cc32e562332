#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/result.h"
#include "connectors/kafka/cargo.h"
#include "model/checkpoint.h"

namespace levada::kafka {

/// One pipeline's checkpoint as records of a compacted topic, whose keys docs/kafka.md lists. It keeps track
/// of what the topic holds, so that a blob is written once and removed when no checkpoint needs it.
class SavedRecords {
 public:
  /// What saving a checkpoint takes. Without a transaction, each must be stored before the next is sent.
  struct Steps {
    Cargo new_blobs;
    Cargo checkpoint;
    Cargo tombstones;
  };

  /// Every key starts with `prefix`. No record will be larger than `most_bytes`.
  SavedRecords(std::string prefix, std::size_t most_bytes)
      : prefix_(std::move(prefix)), most_bytes_(most_bytes) {}

  /// Takes the topic's next committed record, whichever pipeline's it is.
  void Replay(std::string_view key, std::optional<std::string_view> value);

  /// The checkpoint that the replayed records amount to. Called once, after the last of them.
  Result<std::optional<Checkpoint>> Restore();

  /// The records that make `next` the checkpoint. Later calls take it that they were all stored.
  Result<Steps> Save(const Checkpoint& next);

 private:
  /// A blob's bytes by their offset. Those of two writes may overlap, and then agree.
  using Pieces = std::map<std::size_t, std::string>;

  [[nodiscard]] std::string PieceKey(std::string_view hash, std::size_t offset) const;
  [[nodiscard]] std::string Assemble(const std::string& hash) const;

  std::string prefix_;
  std::size_t most_bytes_;
  std::optional<std::string> replayed_checkpoint_;
  std::map<std::string, Pieces> blobs_;  ///< By hash. After Restore, only the offsets are kept.
  std::set<std::string> whole_blobs_;    ///< The others may lack pieces, after a crash outside a transaction.
};

}  // namespace levada::kafka
