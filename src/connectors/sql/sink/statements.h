#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "connectors/sql/sink/sql_text.h"
#include "connectors/sql/sink/tenure.h"

namespace levada::sql {

using SheetTaker = std::function<void(std::shared_ptr<Sheet>)>;

/// Reads and writes a table many rows at a time, in statements of a size that any server takes. All keep to
/// the pipeline's shard, and those that return a number give the rows that they matched. Rows are known by
/// their key, or if there is none by all their values, and each may be named once in a call.
///
/// A server may run those that return nothing only later, in order, and then the error is that of a later
/// call.
class Statements {
 public:
  /// `table` is quoted. The other arguments must outlive this.
  Statements(Tenure& tenure, const Binding& binding, std::string table)
      : tenure_(tenure), server_(tenure.server()), binding_(binding), table_(std::move(table)) {}

  Result<void> Insert(Rows rows);

  /// For a binding that has conflict columns.
  Result<void> Upsert(Rows rows);

  /// Writes those of the updated fields that the rows have, which are the same for all.
  Result<std::uint64_t> Update(Rows rows);

  /// For MySQL: writes `fields` of rows that Fetch has found.
  Result<void> Overwrite(Rows rows, const Fields& fields);

  /// Gives `fields` the values of `row` wherever `condition` holds.
  Result<std::uint64_t> Assign(const Fields& fields, const Value* row, std::string_view condition);

  Result<void> Delete(Rows rows);
  Result<void> DeleteWhere(std::string_view condition);

  /// Deletes up to `count` of the rows that equal `row`.
  Result<std::uint64_t> DeleteSome(Row row, std::uint64_t count);

  /// Gives `visit` rows that hold only `fields`, a sheet at a time. Nothing else may use the session
  /// meanwhile.
  Result<void> Read(const Fields& fields, std::string_view clauses, const SheetTaker& visit);

  /// Likewise, what the table has in place of `rows`, which it locks.
  Result<void> Fetch(Rows rows, const SheetTaker& visit);

  /// How many of the table's rows each of `rows` is.
  Result<std::vector<std::uint64_t>> Count(Rows rows);

  /// False only if the table has none of `rows`. Quicker than Count.
  Result<bool> MayHaveAny(Rows rows);

  /// Copies whole rows to a table that has these `columns` too.
  Result<void> CopyTo(std::string_view table, std::string_view columns, Rows rows);

  /// A WHERE clause for `condition`, which may be empty.
  [[nodiscard]] std::string Where(std::string_view condition) const;

 private:
  [[nodiscard]] const Fields& identity() const {
    return binding_.key.empty() ? binding_.sourced : binding_.key;
  }
  [[nodiscard]] std::string Naming(Rows rows) const;
  [[nodiscard]] std::size_t MostListed() const;
  [[nodiscard]] std::size_t MostCases() const;
  [[nodiscard]] std::string InsertInto() const;
  [[nodiscard]] std::string Setting(std::string assignments, const Fields& assigned,
                                    std::string_view condition) const;
  [[nodiscard]] std::string NextUpdate(Rows& rows, const Fields& fields, bool picks) const;
  [[nodiscard]] bool IsAwaited() const;
  [[nodiscard]] std::string Doing() const;
  Result<void> Send(std::string sql);
  Result<void> SendBound(const std::string& sql, Rows rows);
  Result<void> InsertBound(Rows rows, std::string_view tail);
  Result<void> InsertSpelled(Rows rows, std::string_view tail);
  Result<void> InsertArrays(Rows rows, std::string_view tail);
  Result<void> Copy(Rows rows);

  Tenure& tenure_;
  const Server& server_;
  const Binding& binding_;
  std::string table_;
};

/// Runs `work`. If that meets a duplicate in a unique index, undoes it and returns false.
Result<bool> TryWithoutDuplicates(Tenure& tenure, const std::function<Result<void>()>& work);

}  // namespace levada::sql
