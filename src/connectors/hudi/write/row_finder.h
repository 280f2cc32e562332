#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/write/key_index.h"
#include "connectors/hudi/write/placement.h"

namespace levada::hudi {

/// Says which group holds each key of a table. A partition's keys are read from its files when it is first
/// asked of; after that, whoever moves a row must tell the index.
///
/// Inserts may have left a key in several groups. The row of the highest rank is then the key's, and the
/// others are its *twins*.
class RowFinder {
 public:
  using Partition = Placement::Partition;
  using Target = Placement::Target;

  /// A key's entry in the index, if its group is still in the table.
  struct Stored {
    KeyHash hash;
    Target* target = nullptr;
    Whereabouts whereabouts;

    [[nodiscard]] bool is_live() const { return target != nullptr && whereabouts.deleted_from == 0; }
  };

  /// The arguments must outlive it.
  RowFinder(Table& table, Placement& placement, const MergeRule& rule, const Settings& settings)
      : table_(table), placement_(placement), rule_(rule), settings_(settings) {}

  /// `partition` may be null if the table's keys are global.
  Result<Stored> Look(std::string_view key, Partition* partition);
  void Prefetch(std::string_view key, const Partition* partition) const {
    index_.Prefetch(HashOf(key, partition));
  }

  [[nodiscard]] bool has_twins() const { return has_twins_; }

  /// Forgets a key's twins, and gives their groups.
  Result<std::vector<Target*>> TakeTwins(KeyHash hash);

  /// Notes the rows of a group that has taken the place of others.
  Result<void> Learn(const Target& target);

  /// Forgets every key, and makes room for the ranks of the rule as it now is.
  void Reset();

  [[nodiscard]] KeyIndex& index() { return index_; }

 private:
  [[nodiscard]] KeyHash HashOf(std::string_view key, const Partition* partition) const;
  Result<void> IndexPartition(Partition& partition);
  Result<void> IndexGroup(const Target& target, bool may_have_twins);
  Result<void> NoteTwin(KeyHash hash, Whereabouts& whereabouts);

  Table& table_;
  Placement& placement_;
  const MergeRule& rule_;
  const Settings& settings_;
  KeyIndex index_{0, ""};
  bool is_all_indexed_ = false;
  bool has_twins_ = false;
};

}  // namespace levada::hudi
