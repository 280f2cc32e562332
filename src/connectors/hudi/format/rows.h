#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "base/result.h"
#include "connectors/hudi/store/arrow_calls.h"

namespace levada::hudi {

/// Some rows of one file group, oldest first.
struct Rows {
  std::shared_ptr<arrow::StringArray> keys;
  BatchPtr values;  ///< Null if every row is a deletion.

  // Null for rows that no commit holds yet, and where a reader did not ask for them.
  ArrayPtr commit_times;
  ArrayPtr sequence_numbers;

  /// Which rows stand for the deletion of their key. Empty if none does.
  std::vector<bool> deleted;

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::size_t bytes() const;

  /// The rows whose flag is set, none of which may be a deletion unless `values` is null.
  [[nodiscard]] Result<Rows> Filter(const std::vector<bool>& wanted) const;
};

using RowsVisitor = std::function<Result<void>(const Rows&)>;

/// Builds an array of text that has no nulls.
class TextColumn {
 public:
  void Add(std::string_view text) {
    bytes_.Append(text);
    ends_.push_back(static_cast<std::int32_t>(bytes_.size()));
  }

  [[nodiscard]] std::size_t size() const { return ends_.size() - 1; }

  /// Leaves this empty.
  std::shared_ptr<arrow::StringArray> Finish();

 private:
  ByteBuffer bytes_;
  std::vector<std::int32_t> ends_{0};
};

/// The rows at `places`, in that order.
Result<ArrayPtr> Take(const ArrayPtr& values, std::span<const std::uint32_t> places);
Result<BatchPtr> Take(const BatchPtr& rows, std::span<const std::uint32_t> places);

/// One batch of several, which have the same fields.
Result<BatchPtr> Concatenate(const std::vector<BatchPtr>& batches);

/// About the memory that the rows refer to.
std::size_t BytesOf(const arrow::RecordBatch& rows);

}  // namespace levada::hudi
