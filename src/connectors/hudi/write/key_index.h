#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "connectors/hudi/format/merge_rule.h"
#include "connectors/hudi/table/file_groups.h"
#include "connectors/hudi/table/key_table.h"

namespace levada::hudi {

/// What the index knows of a key.
struct Whereabouts {
  GroupId group = 0;
  std::uint32_t deleted_from = 0;  ///< If not 0, the row is deleted, and this stands for its base file then.
  Rank rank{};
};

/// Says exactly where each key of a table is. Keys are held in memory until Spill moves them to a sorted
/// file, after which each costs under two bytes there. For one thread at a time.
class KeyIndex {
 public:
  KeyIndex(std::size_t rank_bytes, std::string spill_directory);

  Result<std::optional<Whereabouts>> Find(KeyHash key) const;
  void Put(KeyHash key, const Whereabouts& whereabouts);
  void Prefetch(KeyHash key) const { recent_.Prefetch(key); }

  /// The memory that Spill would free.
  [[nodiscard]] std::size_t bytes() const { return recent_.bytes(); }
  Result<void> Spill();

 private:
  /// A file of slots in the order of their keys.
  struct Run {
    File file;
    std::size_t slots = 0;
    std::vector<KeyHash> block_starts;
    std::vector<std::uint64_t> filter;  ///< A Bloom filter, each key's bits being in one word.
  };

  class RunWriter;
  class RunReader;

  [[nodiscard]] Whereabouts Decode(const char* value) const;
  Result<std::optional<Whereabouts>> FindIn(const Run& run, KeyHash key) const;
  Result<void> MergeNewestRuns();

  std::size_t value_bytes_;
  std::string spill_directory_;
  KeyTable recent_;
  std::vector<Run> runs_;  ///< Oldest and largest first.
};

}  // namespace levada::hudi
