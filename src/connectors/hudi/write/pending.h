#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/table/table_commit.h"

namespace levada::hudi {

/// The rows that a table has been given since its last commit, by file group.
///
/// Batches are staged whole, and a group only notes which of their rows are its own. Once enough are staged,
/// each group takes its rows out in one pass over the columns.
class Pending {
 public:
  struct Group {
    /// `row` is of the batch that was staged last.
    void Add(std::string_view key, std::uint32_t row, bool is_deletion);

    WriteStat counts;
    bool needs_base = false;  ///< A log will not do.

   private:
    friend class Pending;

    const std::uint32_t* first_row_ = nullptr;
    TextColumn keys_;
    std::vector<std::uint32_t> rows_;
    std::vector<bool> deleted_;
    Layers layers_;
  };

  /// If `appends`, rows replace none, whatever their keys. `table` must outlive this.
  Pending(Table& table, bool appends) : table_(table), appends_(appends) {}

  /// Must come before the groups are told of the batch's rows, which have the table's fields.
  Result<void> Stage(BatchPtr rows);

  /// Stays where it is until Discard or TakeJobs.
  Group& Of(GroupId id);
  void Discard(GroupId id);
  [[nodiscard]] bool empty() const { return groups_.empty(); }

  /// All that a group holds now, committed or not. It stays readable until the next commit.
  Result<Layers> LayersOf(GroupId id);

  /// The memory that Spill would free.
  [[nodiscard]] std::size_t bytes() const { return staged_bytes_ + held_bytes_; }
  Result<void> Spill();

  /// The files that commit it all. This is then empty.
  Result<std::vector<FileJob>> TakeJobs();

  /// Once those are written.
  Result<void> RemoveSpills();

 private:
  Result<void> Distribute();
  [[nodiscard]] Layers OfChangesAlone(Layers layers) const;

  Table& table_;
  bool appends_;
  std::map<GroupId, Group> groups_;
  std::vector<BatchPtr> staged_;
  std::uint32_t first_row_ = 0;  ///< Of the last batch, among all staged rows.
  std::uint32_t staged_rows_ = 0;
  std::size_t staged_bytes_ = 0;
  std::size_t held_bytes_ = 0;
  std::vector<std::string> spill_paths_;
};

}  // namespace levada::hudi
