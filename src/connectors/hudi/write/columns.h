#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/store/arrow_calls.h"
#include "formats/plan_cache.h"
#include "model/table_rows.h"

/// From a source's columns to a table's. docs/hudi.md lists the types.
namespace levada::hudi {

/// The column that holds, as text, those values of `column` that are not in the calendar, such as
/// 0000-00-00. A table gains it when the first such value comes.
inline std::string InvalidDatesOf(std::string_view column) { return std::string(column) + "__invalid"; }

/// A column that has no type yet is left out.
Result<FieldsPtr> StoredFields(const TableSchema& source);

/// Gives rows the types that a table stores. Safe to call from many threads.
class RowConverter {
 public:
  /// The images, in StoredFields and then any columns of invalid dates. Those that are not `used` hold
  /// anything.
  Result<BatchPtr> StoredRows(const TableRows& rows, const std::vector<bool>& used) const;

 private:
  struct Plan {
    explicit Plan(const TableSchema& source);

    Result<FieldsPtr> fields;
    std::vector<std::size_t> sources;  ///< The column that each field is made of.
  };

  mutable PlanCache<Plan> plans_;
};

}  // namespace levada::hudi
