#pragma once

#include <memory>
#include <span>
#include <vector>

#include "connectors/sql/source/method.h"
#include "engine/inspector.h"

namespace levada::sql {

/// What the inspectors of all ways to capture by queries have in common.
class SubjectInspector : public SourceInspector {
 public:
  explicit SubjectInspector(Subject subject) : subject_(std::move(subject)) {}

  std::vector<Finding> Check(const std::optional<Checkpoint>& saved) final;

  /// To kSnapshotPosition, which is to recopy every table.
  Result<Checkpoint> Move(const std::optional<Checkpoint>& saved, std::string_view position) override;
  Result<Checkpoint> Recopy(const Checkpoint& saved, std::string_view table) final;

 protected:
  /// The checks of one way to capture, once its tables are known to be readable.
  virtual std::vector<Finding> CheckMethod(Session& session, std::span<const Relation> relations,
                                           const std::optional<Checkpoint>& saved) = 0;

  /// `saved`, changed so that the next run truncates `tables` and copies them.
  virtual Result<Checkpoint> Disown(const std::optional<Checkpoint>& saved,
                                    std::span<const TableName> tables) = 0;

  [[nodiscard]] const Subject& subject() const { return subject_; }

 private:
  [[nodiscard]] Result<std::vector<TableName>> ListTables() const;

  Subject subject_;
};

/// Adds one table's share to a backlog of records and a lag, which start at 0. `age` is that of its oldest
/// record, if that is known.
void AddWaiting(std::uint64_t records, std::optional<std::chrono::microseconds> age, Standing& standing);

}  // namespace levada::sql
