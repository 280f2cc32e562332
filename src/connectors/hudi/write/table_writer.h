#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/write/placement.h"
#include "connectors/hudi/write/row_finder.h"
#include "connectors/hudi/write/row_keys.h"
#include "connectors/hudi/write/script.h"

namespace levada::hudi {

/// Decides what each change does to one table, and holds the result until a commit. For one thread at a time.
class TableWriter {
 public:
  /// `overwritten` has the partitions that the load under way has replaced. All must outlive the writer.
  TableWriter(Table& table, const Settings& settings, std::set<std::string>& overwritten);

  [[nodiscard]] Table& table() const { return table_; }

  /// `images` have the table's fields, and are whole. No edit is a cascade.
  Result<void> Apply(const BatchPtr& images, std::span<const Edit> edits);

  /// Adds rows that were taken out of the table, whatever the operation.
  Result<void> PutBack(const BatchPtr& rows);

  void Truncate();

  /// Has the next commit include the table, even if no row changes.
  void Touch() { must_commit_ = true; }

  /// Gives the table another shape, which its rows must fit as they are.
  void Reshape(Layout layout, FieldsPtr fields);

  /// The group that holds the row of `key`, in a table whose keys are global.
  Result<std::optional<GroupId>> GroupOf(std::string_view key);

  /// What a group, or each, holds now. Readable until the next commit, whatever is applied meanwhile.
  Result<Layers> LayersOf(GroupId group) { return pending_.LayersOf(group); }
  Result<std::vector<Layers>> AllLayers();

  [[nodiscard]] bool has_groups();

  [[nodiscard]] Pending& pending() { return pending_; }
  [[nodiscard]] KeyIndex& index() { return finder_.index(); }

  // For a job whose rows are written by tasks, each with a writer of its own for some of the groups.

  /// From now on it leaves undone whatever would rewrite much of the table in this one process.
  void Spread() { is_spread_ = true; }
  [[nodiscard]] bool is_spread() const { return is_spread_; }

  /// Takes out the old rows that the operation replaces when records come for `partitions`.
  void Displace(const std::set<std::string>& partitions);

  /// Those that are still in the table.
  [[nodiscard]] std::vector<GroupId> Groups();

  /// Has the next commit include a file that a task has staged.
  void Adopt(FileJob job) { adopted_.push_back(std::move(job)); }

  /// Whether rows are added without a look at their keys.
  [[nodiscard]] bool appends() const;

  /// Nothing if the table has not changed. Otherwise AfterCommit must follow the commit.
  Result<std::optional<TableCommit>> TakeCommit();

  /// Runs the table's services.
  Result<void> AfterCommit();

 private:
  using Partition = Placement::Partition;
  using Target = Placement::Target;
  using Stored = RowFinder::Stored;

  /// The row in hand.
  struct Row {
    const RowKeys& keys;
    const RowMerits& merits;
    std::uint32_t image = 0;
    std::string key;
    Partition* partition = nullptr;
    Whereabouts whereabouts;  ///< With its rank.
  };

  Result<void> Stage(const BatchPtr& images, const RowKeys& keys);
  Result<void> ApplyRecords(const Row& blank, std::span<const Edit> edits);
  Result<void> ApplyRecord(Op op, Row& row);
  void Displace(Partition& partition);
  Result<void> ApplyChange(Op op, Row& row);
  Result<void> ApplyKeyless(Op op, Row& row);

  Result<void> FindPartition(Row& row);
  Result<void> FindKey(Row& row);
  Result<std::uint64_t> CountEqualRows(Row& row);

  /// Whether the row in hand is to be left out, for the sake of the live one that is `stored`.
  Result<bool> Yields(const Row& row, const Stored& stored, bool deletes);
  [[nodiscard]] bool MisleadsReaders(const Row& row, const Stored& stored) const;

  Result<void> Upsert(Row& row);
  Result<void> Delete(const Row& row);
  Target& Insert(const Row& row);
  void Remove(const Row& row, Target& target);

  /// Takes out the rows that other groups hold of the key in hand, which is about to be written or deleted.
  Result<void> RemoveTwins(const Row& row, KeyHash hash);
  void ResetIndex();
  void ResetFresh();

  Table& table_;
  const Settings& settings_;
  std::set<std::string>& overwritten_;
  Pending pending_;
  Placement placement_;
  MergeRule rule_;
  RowFinder finder_;
  std::optional<KeyIndex> fresh_;  ///< The keys written since the last commit, where that matters.
  std::vector<bool> has_gaps_;     ///< Of the staged rows, where that matters.
  bool must_commit_ = false;
  bool is_spread_ = false;
  std::vector<FileJob> adopted_;
  bool has_missed_row_ = false;
  double row_bytes_ = 0;  ///< What a new row is expected to add to its file.
  std::string partition_path_;
  std::string made_key_prefix_;
  std::uint64_t made_keys_ = 0;
};

/// Spills the largest parts of `writers` until they fit in the settings' memory together.
Result<void> KeepWithinMemory(std::span<TableWriter* const> writers, const Settings& settings);

}  // namespace levada::hudi
