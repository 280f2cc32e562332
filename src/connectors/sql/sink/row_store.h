#pragma once

#include <span>
#include <vector>

#include "connectors/sql/sink/pending.h"
#include "connectors/sql/sink/statements.h"

namespace levada::sql {

/// Writes net changes to one table, in the quickest way that its indexes allow.
class RowStore {
 public:
  /// The arguments must outlive this.
  RowStore(Tenure& tenure, const SinkSettings& settings, const Binding& binding);

  /// For a table with a key. Returns the changes that a unique index refused, which later ones may make way
  /// for.
  Result<std::vector<Change>> Apply(std::span<const Change> changes);

  /// Writes changes that Apply refused, as when two rows swap their values in a unique index.
  Result<void> Force(std::vector<Change> refused);

  /// For a table with no key.
  Result<void> Exchange(Rows removed, Rows added);

  [[nodiscard]] Statements& statements() { return statements_; }

 private:
  Result<void> Write(std::span<const Change> changes);
  Result<void> WriteOrRefuse(std::span<const Change> changes, std::vector<Change>& refused);
  [[nodiscard]] std::size_t FewestTried() const;
  [[nodiscard]] bool ComparesFirst() const;
  Result<std::vector<Row>> WriteDifferences(Rows rows);
  Result<void> WriteWhole(Rows rows, bool are_new);
  Result<void> Lift(std::span<const Change> changes);
  Result<void> RemoveEqual(Rows rows, std::span<const std::uint64_t> counts);

  Tenure& tenure_;
  const SinkSettings& settings_;
  const Binding& binding_;
  Statements statements_;
  bool has_met_repeats_ = false;
  bool has_warned_ = false;
};

/// The error of a change that has only some columns, when the table does not have its row.
Error LacksColumns();

}  // namespace levada::sql
