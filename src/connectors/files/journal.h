#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "base/thread_pool.h"
#include "connectors/files/commit_record.h"
#include "connectors/files/store.h"
#include "model/checkpoint.h"

namespace levada::files {

/// One pipeline's hidden folder beside the data: who owns the pipeline, its drafts, and its last commit.
///
/// Ownership needs no conditional write, only a store whose listings show every finished write. Each owner
/// has a term, which starts the names of all that it writes, and a later term sorts higher. A new owner first
/// writes its mark and then looks for the last record. An old one first writes its record and then looks for
/// a higher mark. So if the old one goes on to publish, the new one has seen that record. A new owner copies
/// the record that it found into its own term before it acts on it, so none that lands later can count.
///
/// For one thread at a time, but the const methods may be called during a Commit.
class Journal {
 public:
  struct Recovered {
    std::optional<Checkpoint> checkpoint;
    std::int64_t last_stamp = 0;
  };

  enum class Position : std::uint8_t { kKeep, kErase };

  /// `root` ends in a slash. `token` tells this process from every other, in kTokenDigits
  /// hexadecimal digits. Unless it `locks` its folder, it can take over from a process that is paused, and be
  /// taken over itself. `store` and `pool` must outlive the journal.
  Journal(const Store& store, ThreadPool& pool, std::string root, std::string folder, std::string token,
          bool locks);

  static std::string FolderFor(const std::string& root, std::string_view pipeline);

  /// The checkpoint of the journal in `folder`. Safe beside its owner.
  static Result<std::optional<Checkpoint>> Peek(const Store& store, const std::string& folder);

  static constexpr std::size_t kTokenDigits = 12;

  /// Starts a term, publishes what the last commit left, and removes all else. If it has been called before
  /// and another process has taken over since, it fails.
  Result<Recovered> Recover(Position position);

  /// Whether it is known that another process has taken over.
  [[nodiscard]] bool IsOverthrown() const;

  /// A name for a draft of this term. `stamp` is the draft's own.
  [[nodiscard]] std::string DraftName(std::int64_t stamp) const;
  [[nodiscard]] std::string DraftPath(std::string_view name) const;

  /// Records the commit, then publishes `drafts`, which are finished.
  Result<void> Commit(const Checkpoint& checkpoint, std::vector<Draft> drafts, std::int64_t last_stamp);

 private:
  [[nodiscard]] std::string PathOf(std::string_view name) const;

  Result<void> StartTerm();

  /// What the folder holds. Fails if any of it is of a later term.
  [[nodiscard]] Result<std::vector<std::string>> ListAsOwner() const;
  [[nodiscard]] Result<void> CheckOwner(std::span<const std::string> names) const;

  /// Writes the record and its blobs, and checks that it was in time to count. Returns the files that it has
  /// made needless.
  Result<std::vector<std::string>> Record(const CommitRecord& record,
                                          const std::optional<Checkpoint>& checkpoint);

  Result<void> Publish(std::span<const Draft> drafts) const;
  Result<void> RollForward(std::span<const Draft> drafts) const;
  Result<void> Remove(const std::string& folder, std::span<const std::string> names) const;

  const Store& store_;
  ThreadPool& pool_;
  const std::string root_;
  const std::string folder_;
  const std::string drafts_folder_;
  const std::string token_;
  const bool locks_;

  std::optional<File> lock_;
  std::string term_;  ///< Empty until the first Recover.
  std::uint64_t records_ = 0;
  std::set<std::string> blobs_;  ///< The names of those that the last record uses.
};

}  // namespace levada::files
