#include "connectors/hudi/format/rows.h"

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <utility>

namespace levada::hudi {
namespace {

/// Arrow's own measure allocates for each array, which a wide table has hundreds of in each batch.
std::int64_t BytesOfColumn(const arrow::ArrayData& values) {
  const arrow::Type::type id = values.type->id();
  if (arrow::is_fixed_width(id)) return values.length * values.type->bit_width() / 8;
  if (!arrow::is_binary_like(id) || values.length == 0)
    return arrow::util::ReferencedBufferSize(values).ValueOr(0);
  const auto* offsets = values.GetValues<std::int32_t>(1);
  return offsets[values.length] - offsets[0] + (values.length * std::int64_t{sizeof *offsets});
}

}  // namespace

std::size_t Rows::size() const { return static_cast<std::size_t>(keys->length()); }

std::size_t Rows::bytes() const {
  return static_cast<std::size_t>(arrow::util::TotalBufferSize(*keys)) + (values ? BytesOf(*values) : 0);
}

Result<Rows> Rows::Filter(const std::vector<bool>& wanted) const {
  std::vector<std::uint32_t> places;
  places.reserve(wanted.size());
  for (std::uint32_t row = 0; row < wanted.size(); ++row) {
    if (wanted[row]) places.push_back(row);
  }
  Rows kept{keys, values, commit_times, sequence_numbers};
  if (places.size() == size()) return kept;
  kept.keys = std::static_pointer_cast<arrow::StringArray>(LEVADA_TRY(Take(keys, places)));
  if (values) kept.values = LEVADA_TRY(Take(values, places));
  if (commit_times) kept.commit_times = LEVADA_TRY(Take(commit_times, places));
  if (sequence_numbers) kept.sequence_numbers = LEVADA_TRY(Take(sequence_numbers, places));
  return kept;
}

std::shared_ptr<arrow::StringArray> TextColumn::Finish() {
  const auto count = static_cast<std::int64_t>(size());
  auto text = arrow::Buffer::FromString(std::string(bytes_.view()));
  bytes_ = {};
  return std::make_shared<arrow::StringArray>(count, arrow::Buffer::FromVector(std::exchange(ends_, {0})),
                                              std::move(text));
}

Result<ArrayPtr> Take(const ArrayPtr& values, std::span<const std::uint32_t> places) {
  const arrow::UInt32Array indices(std::ssize(places), arrow::Buffer::Wrap(places.data(), places.size()));
  return FromArrow(arrow::compute::Take(*values, indices, arrow::compute::TakeOptions::NoBoundsCheck()));
}

Result<BatchPtr> Take(const BatchPtr& rows, std::span<const std::uint32_t> places) {
  arrow::ArrayVector columns;
  for (const ArrayPtr& column : rows->columns()) columns.push_back(LEVADA_TRY(Take(column, places)));
  return arrow::RecordBatch::Make(rows->schema(), std::ssize(places), std::move(columns));
}

Result<BatchPtr> Concatenate(const std::vector<BatchPtr>& batches) {
  return batches.size() == 1 ? batches.front() : FromArrow(arrow::ConcatenateRecordBatches(batches));
}

std::size_t BytesOf(const arrow::RecordBatch& rows) {
  std::int64_t bytes = 0;
  for (const auto& column : rows.column_data()) bytes += BytesOfColumn(*column);
  return static_cast<std::size_t>(bytes);
}

}  // namespace levada::hudi
