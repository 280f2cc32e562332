#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/random_token.h"
#include "base/result.h"
#include "connectors/hudi/store/storage.h"
#include "connectors/hudi/store/volume.h"
#include "model/checkpoint.h"

namespace levada::hudi {

/// A pipeline's last commit. Writing this is the one step that decides it, in all of its tables at once.
struct Intent {
  std::string checkpoint;  ///< Encoded. Empty before the first commit.
  std::string time;        ///< Of the newest commit that wrote to a table.
  bool restoring = false;  ///< Some table may still have writes after `time`, which must go.

  /// By its path from the journal, each table's newest commit of this pipeline.
  std::map<std::string, std::string> tables;

  /// Those of `tables` that their source has dropped. The user may remove them.
  std::set<std::string> dropped;

  /// A restore to before this time would need the rows of a table that was so removed.
  std::string earliest;

  /// By table, the partitions whose old rows the load under way has replaced.
  std::map<std::string, std::set<std::string>> overwritten;
};

/// The directory that holds a pipeline's intent, its checkpoints' blobs and its lock. docs/hudi.md describes
/// the files. For one thread at a time.
class Journal {
 public:
  /// Creates the directory if need be, and holds it until destroyed. `storage` must outlive the result.
  static Result<Journal> Open(const Storage& storage, std::string directory);

  /// As it is now, without its lock. Only its const methods may be called.
  static Result<Journal> OpenToRead(const Storage& storage, std::string directory);

  [[nodiscard]] const std::string& directory() const { return directory_; }
  [[nodiscard]] const Intent& intent() const { return intent_; }

  /// Durable on return.
  Result<void> Save(Intent intent);

  /// Durably stores the blobs, and returns the text that names them.
  Result<std::string> Encode(const Checkpoint& checkpoint);
  Result<Checkpoint> Decode(std::string_view text) const;

  /// Whether enough blobs have come since the last sweep for another.
  [[nodiscard]] bool wants_sweep() const { return blobs_.size() >= sweep_at_; }

  /// Removes the blobs that neither the intent nor the values of `checkpoints` name.
  Result<void> Sweep(const std::map<std::string, std::string>& checkpoints);

 private:
  static constexpr std::size_t kBlobsPerSweep = 64;

  Journal(const Storage& storage, std::string directory, Storage::Lock lock)
      : storage_(&storage), directory_(std::move(directory)), lock_(std::move(lock)) {}

  Result<void> ReadIntent();
  Result<void> TakeIntent();
  [[nodiscard]] std::string IntentPath() const { return directory_ + "/intent.json"; }
  [[nodiscard]] std::string BlobPath(const std::string& hash) const { return directory_ + "/blobs/" + hash; }

  const Storage* storage_;
  std::string directory_;
  Storage::Lock lock_;
  std::string owner_ = RandomToken();  ///< Makes the intent's file differ from any that another wrote.
  std::string tag_;                    ///< Of that file.
  Intent intent_;
  std::set<std::string> blobs_;
  std::size_t sweep_at_ = kBlobsPerSweep;
};

}  // namespace levada::hudi
