#include "transforms/layout.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>

#include "model/column_view.h"

namespace levada::transforms {
namespace {

/// In place of an image's number, gathers a row of nulls.
constexpr std::uint32_t kNoImage = UINT32_MAX;

void GatherColumn(const ColumnView& from, std::size_t width, std::span<const std::uint32_t> images,
                  ColumnBuilder& to) {
  for (std::size_t i = 0; i < images.size(); ++i) {
    const std::size_t image = images[i];
    if (image == kNoImage) {
      to.SetNull(i);
    } else if (!from.HasValue(image)) {
      to.SetNote(i, from.NoteAt(image));
    } else {
      to.SetBytes(i,
                  width == 0 ? from.BytesAt(image) : std::string_view(from.values + (image * width), width));
    }
  }
}

Result<Transformed> AssembleCopies(const TableRows& input, const Answer& answer,
                                   std::span<const ColumnSource> sources, const SchemaPtr& schema) {
  std::vector<std::uint32_t> order(answer.origins.size());
  std::ranges::iota(order, 0U);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t row) { return answer.origins[row]; });

  std::vector<Yield> yields(input.size());
  std::vector<std::uint32_t> origins;
  origins.reserve(order.size());
  for (const std::uint32_t row : order) {
    Yield& yield = yields[answer.origins[row]];
    if (yield.count++ == 0) yield.first = static_cast<std::uint32_t>(origins.size());
    origins.push_back(answer.origins[row]);
  }
  const TableRows carried = LEVADA_TRY(Gather(input, origins));
  const TableRows made = LEVADA_TRY(Gather(answer.made, order));
  return Transformed{Combine(carried, made, sources, schema), std::move(yields)};
}

}  // namespace

Layout Layout::Of(const TableSchema& input) {
  Layout layout;
  for (std::size_t i = 0; i < input.columns.size(); ++i) layout.Add(input.columns[i], {.index = i});
  return layout;
}

void Layout::Add(Column column, ColumnSource source) {
  columns.push_back(std::move(column));
  sources.push_back(source);
}

TableRows Combine(const TableRows& input, const TableRows& made, std::span<const ColumnSource> sources,
                  SchemaPtr schema) {
  TableRows combined;
  arrow::ArrayDataVector arrays;
  arrays.reserve(sources.size());
  for (const ColumnSource& source : sources) {
    const TableRows& from = source.made ? made : input;
    if (!from.notes.empty() && from.notes[source.index]) {
      combined.notes.resize(sources.size());
      combined.notes[arrays.size()] = from.notes[source.index];
    }
    arrays.push_back(from.images->column_data()[source.index]);
  }
  combined.images =
      arrow::RecordBatch::Make(schema->arrow_schema, input.images->num_rows(), std::move(arrays));
  combined.schema = std::move(schema);
  return combined;
}

Result<Transformed> Assemble(const TableRows& input, const Answer& answer,
                             std::span<const ColumnSource> sources, const SchemaPtr& schema) {
  std::vector<std::uint32_t> row_of_image(input.size(), kNoImage);
  std::vector<Yield> yields(input.size());
  for (std::uint32_t row = 0; row < answer.origins.size(); ++row) {
    const std::uint32_t image = answer.origins[row];
    if (yields[image].count > 0) return AssembleCopies(input, answer, sources, schema);
    yields[image] = {image, 1};
    row_of_image[image] = row;
  }
  const TableRows made = LEVADA_TRY(Gather(answer.made, row_of_image));
  return Transformed{Combine(input, made, sources, schema), std::move(yields)};
}

Result<TableRows> Gather(const TableRows& rows, std::span<const std::uint32_t> images) {
  RowsBuilder builder(rows.schema, images.size());
  while (builder.size() < images.size()) builder.AddImage();
  for (std::size_t i = 0; i < rows.schema->columns.size(); ++i) {
    GatherColumn(ColumnView::Of(rows, i), FixedWidth(rows.schema->columns[i]), images, builder.columns()[i]);
  }
  return Finish(std::move(builder));
}

Result<TableRows> Finish(RowsBuilder builder) {
  if (std::ranges::any_of(builder.columns(), &ColumnBuilder::overflowed)) {
    return Fail(ErrorKind::kBadData, "one batch's values of a column grew beyond 2 GiB");
  }
  return std::move(builder).Finish();
}

}  // namespace levada::transforms
