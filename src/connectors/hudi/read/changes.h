#pragma once

#include <functional>
#include <map>
#include <string>

#include "connectors/hudi/read/position.h"
#include "connectors/hudi/read/row_shape.h"
#include "connectors/hudi/table/merge.h"
#include "model/change_batch.h"

namespace levada::hudi {

/// Reads a table as it was at a Position, and what a commit changed in it. Rows are merged as a query merges
/// them, so one that lost to a newer row never shows. For one thread at a time.
class ChangeReader {
 public:
  /// The rows are read or deleted, and have their stamps.
  using Visitor = std::function<Result<void>(Op op, const Rows& rows, const RowShape::Place& place)>;

  /// `table` must have fields, and outlive this.
  ChangeReader(const Table& table, Visitor visit);

  /// Gives the rows of the file groups after `position.copied`, moving that and calling `done` after each.
  Result<void> Copy(Position& position, const std::function<Result<void>()>& done) const;

  /// Gives the rows that the commit `event` deleted, if asked to, and then those that it wrote.
  Result<void> ReadCommit(const Position& before, const Event& event, bool with_deletes) const;

 private:
  [[nodiscard]] const FileGroup* Find(const std::string& partition, const std::string& file_id) const;
  [[nodiscard]] Layers LayersAt(const FileGroup& group, const Position& position) const;

  /// Gives, as `op`, the rows for which `is_wanted(rows, row)` holds.
  template <typename IsWanted>
  Result<void> Give(Op op, const FileGroup& group, const Position& position, const IsWanted& is_wanted) const;

  Result<void> GiveDeleted(const CommitMetadata& commit, const Position& before, const Position& after) const;

  // Each fails if the cleaner has removed those files.
  Result<void> RequireWritten(const Event& event, const CommitMetadata& commit, const Position& after) const;
  Result<void> RequireSuperseded(const Event& event, const CommitMetadata& commit,
                                 const Position& before) const;

  const Table& table_;
  const Visitor visit_;
  std::map<std::string, const FileGroup*> groups_;  ///< By partition and id, joined.
};

}  // namespace levada::hudi
