#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "connectors/sql/sink/row_store.h"
#include "connectors/sql/sink/script.h"

namespace levada::sql {

/// Gathers the changes to one table, so that each key is written once and many are written together.
class TableWriter {
 public:
  /// `tenure` and `settings` must outlive this.
  TableWriter(Tenure& tenure, const SinkSettings& settings, Binding binding);
  TableWriter(const TableWriter&) = delete;
  TableWriter& operator=(const TableWriter&) = delete;

  /// Changes the sheet's values, and holds it until the next flush.
  Result<void> Add(const Edits& edits);

  /// Writes all that was added.
  Result<void> Flush();

  /// Writes what it can, and keeps the few changes that wait for another row to leave a unique index.
  Result<void> Ease();

  /// Forgets all that was added.
  void Discard();

  /// About the memory that it holds.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  [[nodiscard]] const Binding& binding() const { return binding_; }
  [[nodiscard]] Statements& statements() { return store_.statements(); }

 private:
  [[nodiscard]] const TableName& name() const { return binding_.target.relation.schema->name; }
  void Hold(const std::shared_ptr<Sheet>& sheet);
  Result<void> AddKeyed(const Edit& edit, const Edits& edits);
  Result<void> AddKeyless(const Edit& edit, Sheet& sheet);
  Result<void> Admit(Row row, Sheet& sheet) const;
  Result<void> Move(Row before, Row after, const Edits& edits);
  Result<void> Put(Row row, bool is_new);
  Result<void> KeepOrder(Op op, const Value* row, const Edits& edits);
  Result<std::vector<Change>> Write();
  [[nodiscard]] std::string Identify(const Edit& edit, const Edits& edits) const;

  Tenure& tenure_;
  const SinkSettings& settings_;
  Binding binding_;
  RowStore store_;
  std::vector<std::shared_ptr<Sheet>> sheets_;
  std::size_t bytes_ = 0;
  std::optional<Pending> pending_;
  Op last_op_ = Op::kRead;
  // Of a table with no key.
  std::vector<Row> added_;
  std::vector<Row> removed_;
};

/// The error of a value that does not fit, as Fit::Explain words it.
Error Unfit(std::string_view fault);

}  // namespace levada::sql
