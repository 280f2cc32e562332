#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/change_batch.h"

/// Batches as plain rows, for the formats that are tables: CSV and Parquet. A record is a row of its own
/// columns. A change is a row for each image, with added columns that say what happened.
namespace levada::records {

/// Consecutive rows that have the same columns.
struct FlatRows {
  struct Row {
    std::uint32_t entry = 0;        ///< Index into ChangeBatch::entries.
    std::uint32_t image = 0;        ///< Of `own`.
    std::uint32_t added_image = 0;  ///< Of `added`.
  };

  TableRows own;  ///< Has no columns for a truncation.
  bool are_records = false;
  std::vector<Row> rows;
  TableRows added;  ///< Shared by all of a batch's changes.

  /// Flat rows of one number differ only in `rows`, so one writer serves them all. In a batch, the numbers
  /// first appear in the order 0, 1, 2.
  std::size_t table_number = 0;
};

/// The columns that follow a table's own: none for records.
const SchemaPtr& AddedColumns(bool are_records);

/// Records whose body is not UTF-8 are left out, and added to the batch's rejects.
std::vector<FlatRows> Flatten(ChangeBatch& batch);

}  // namespace levada::records
