#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/result.h"

namespace levada {

/// Where a pipeline keeps its rejects.
struct DeadLetterPolicy {
  std::string directory;  ///< Made when first needed. Pipelines may share one.
  std::string name;       ///< A safe file name that no other pipeline has.
  std::size_t limit = 0;  ///< Of the file's size.
  bool with_bytes = true;
};

/// Appends dead letters to one file, each exactly once. They wait in a hidden file that is durable before the
/// commit that passes them, and that the commit's checkpoint names; only then do they join the file that
/// users see. docs/dead-letters.md describes both.
class DeadLetters {
 public:
  /// Letters that wait for one commit.
  struct Bundle {
    File file;
    std::string mark;                   ///< For Checkpoint::dead_letters.
    std::uint64_t offset = UINT64_MAX;  ///< Where they belong in the file, unless that is shorter.
  };

  explicit DeadLetters(const DeadLetterPolicy& policy) : policy_(policy) {}

  /// Publishes what the sink's last commit passed, if that was not done, and forgets all that came later.
  Result<void> Recover(std::string_view marks);

  /// Only the first of those. Both take any number of commits' marks, with commas between.
  [[nodiscard]] Result<void> PublishWaiting(std::string_view marks) const;

  /// For when the last commit's mark is lost. Some of these letters may then come again.
  [[nodiscard]] Result<void> PublishAllWaiting() const;

  /// Takes whole lines. Fails if they would pass the limit.
  Result<void> Add(std::string_view letters);

  /// Makes durable all that was added since the last call, if anything was. The bundle before it must have
  /// been published.
  Result<std::optional<Bundle>> Seal();

  /// For after the commit. Unlike the rest, this may be called beside Add.
  [[nodiscard]] Result<void> Publish(const Bundle& bundle) const;

  [[nodiscard]] std::string path() const { return policy_.directory + "/" + policy_.name + ".jsonl"; }

 private:
  [[nodiscard]] std::string HiddenPrefix() const { return "." + policy_.name + ".waiting-"; }
  [[nodiscard]] std::string HiddenPath(std::string_view token) const;
  [[nodiscard]] Result<void> CopyTo(std::uint64_t offset, const File& waiting) const;

  const DeadLetterPolicy& policy_;
  std::optional<File> waiting_;
  std::string token_;
  std::uint64_t waiting_bytes_ = 0;
  bool has_warned_ = false;
};

}  // namespace levada
