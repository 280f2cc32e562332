#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/change_batch.h"

/// The images that a step is given, and those that it gives back.
namespace levada::transforms {

/// The runs of a batch that name one of its tables.
using Runs = std::span<const RowRun* const>;

std::vector<std::vector<const RowRun*>> RunsByTable(const ChangeBatch& batch);

/// An image that is part of the batch. Others may hold anything, and no step may show them or fail on them.
struct LiveImage {
  [[nodiscard]] std::string_view op() const;
  [[nodiscard]] std::string_view side() const;  ///< "before" or "after".

  std::uint32_t image = 0;
  const RowRun* run = nullptr;
};

std::vector<LiveImage> LiveImages(Runs runs);

/// What expressions and programs may read beside a row's own columns.
inline constexpr std::string_view kRowColumn = "__row__";
inline constexpr std::string_view kOpColumn = "__op__";
inline constexpr std::string_view kImageColumn = "__image__";
inline constexpr std::string_view kEventTimeColumn = "__event_time__";
inline constexpr std::string_view kDatabaseColumn = "__database__";
inline constexpr std::string_view kTableColumn = "__table__";

/// Says which change `error` is about, by its position and not its values.
Error AtChange(Error error, const RowRun& run);

/// Fails if one of `images` lacks the column.
Result<void> RequirePresent(const TableRows& rows, std::size_t column, std::span<const LiveImage> images);

/// As RequirePresent, and fails on an invalid date that is not the zero date, since it has no place in time.
Result<void> RequireComparable(const TableRows& rows, std::size_t column, std::span<const LiveImage> images);

/// The consecutive images that one image became.
struct Yield {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

struct Transformed {
  TableRows rows;
  std::vector<Yield> yields;  ///< By image of the input. Empty if each stays where it was.
  std::vector<Reject> rejects;
};

/// Appends the runs that `run` turns into. An update stays one only if each image became one.
Result<void> AppendYields(const RowRun& run, const Transformed& transformed, std::vector<Entry>& entries);

}  // namespace levada::transforms
