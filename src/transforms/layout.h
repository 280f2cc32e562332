#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/rows_builder.h"
#include "transforms/images.h"

/// Putting a step's output together from the columns that it carries over and those that it makes.
namespace levada::transforms {

/// Where one column of the output comes from.
struct ColumnSource {
  bool made = false;  ///< Else it is carried over from the input.
  std::size_t index = 0;
};

/// The columns of a step's output.
struct Layout {
  /// Every column of `input`, as it is.
  static Layout Of(const TableSchema& input);

  void Add(Column column, ColumnSource source);

  std::vector<Column> columns;
  std::vector<ColumnSource> sources;
};

/// Rows that a query or a program made, in any order.
struct Answer {
  TableRows made;
  std::vector<std::uint32_t> origins;  ///< For each, the image of the input that it came from.
};

/// Lays columns side by side, copying no value. `made` has as many images as `input`, if it is used.
TableRows Combine(const TableRows& input, const TableRows& made, std::span<const ColumnSource> sources,
                  SchemaPtr schema);

/// Joins each row of `answer` to its origin. Carried columns are copied only if an image became several.
Result<Transformed> Assemble(const TableRows& input, const Answer& answer,
                             std::span<const ColumnSource> sources, const SchemaPtr& schema);

/// A copy of `images` of `rows`, in that order.
Result<TableRows> Gather(const TableRows& rows, std::span<const std::uint32_t> images);

/// RowsBuilder::Finish, or an error if a column is too large for it.
Result<TableRows> Finish(RowsBuilder builder);

}  // namespace levada::transforms
