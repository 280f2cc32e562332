#include "formats/decode/added_columns.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace levada::decode {

AddedColumns::Plan::Plan(const TableSchema& own, const TableSchema& added, Clash clash)
    : sources(own.columns.size()) {
  std::vector<Column> columns = own.columns;
  std::ranges::iota(sources, 0U);
  for (std::size_t i = 0; i < added.columns.size(); ++i) {
    const Column& column = added.columns[i];
    const auto same = std::ranges::find(columns, column.name, &Column::name);
    if (same == columns.end()) {
      columns.push_back(column);
      sources.push_back(own.columns.size() + i);
    } else if (clash == Clash::kAddedStays) {
      *same = column;
      sources[same - columns.begin()] = own.columns.size() + i;
    }
  }
  joined = TableSchema::Make(own.name, std::move(columns), own.key);
}

TableRows AddedColumns::Join(const TableRows& rows, const TableRows& added) const {
  const Plan& plan = plans_.Get(rows.schema, *schema_, clash_);
  const std::size_t own = rows.schema->columns.size();
  TableRows joined{.schema = plan.joined};
  arrow::ArrayDataVector arrays;
  for (const std::size_t source : plan.sources) {
    arrays.push_back(source < own ? rows.images->column_data()[source]
                                  : added.images->column_data()[source - own]);
    if (!rows.notes.empty()) joined.notes.push_back(source < own ? rows.notes[source] : nullptr);
  }
  joined.images = arrow::RecordBatch::Make(plan.joined->arrow_schema, static_cast<std::int64_t>(rows.size()),
                                           std::move(arrays));
  return joined;
}

}  // namespace levada::decode
