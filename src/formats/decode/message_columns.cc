#include "formats/decode/message_columns.h"

#include <simdutf.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "formats/decode/added_columns.h"
#include "model/records.h"

namespace levada::decode {
namespace {

enum Added : std::uint8_t { kOffset, kPartition, kTimestamp, kKey };

const AddedColumns& StreamersColumns() {
  using enum ValueType;
  static const AddedColumns kColumns(
      {{.name = "_hoodie_kafka_source_offset", .type = kInt64, .source_type = "bigint"},
       {.name = "_hoodie_kafka_source_partition", .type = kInt32, .source_type = "int"},
       {.name = "_hoodie_kafka_source_timestamp", .type = kInt64, .source_type = "bigint"},
       {.name = "_hoodie_kafka_source_key", .type = kText, .source_type = "longtext"}},
      AddedColumns::Clash::kAddedStays);
  return kColumns;
}

/// The columns of some messages.
struct Messages {
  explicit Messages(const TableRows& rows)
      : offsets(FindColumn(rows, records::kOffset).value()),
        partitions(FindColumn(rows, "partition").value()),
        times(FindColumn(rows, "timestamp").value()),
        keys(FindColumn(rows, records::kKey).value()) {}

  /// A key that is not text is null.
  void AddTo(RowsBuilder& rows, std::size_t message) const {
    const std::size_t image = rows.AddImage();
    const std::span<ColumnBuilder> columns = rows.columns();
    columns[kOffset].Set(image, offsets.ValueAt<std::int64_t>(message));
    columns[kPartition].Set(image, partitions.ValueAt<std::int32_t>(message));
    if (times.HasValue(message)) {
      columns[kTimestamp].Set(image, times.ValueAt<std::int64_t>(message) / 1000);
    } else {
      columns[kTimestamp].SetNull(image);
    }
    const std::string_view key = keys.BytesAt(message);
    if (keys.HasValue(message) && simdutf::validate_utf8(key.data(), key.size())) {
      columns[kKey].SetBytes(image, key);
    } else {
      columns[kKey].SetNull(image);
    }
  }

  ColumnView offsets;
  ColumnView partitions;
  ColumnView times;
  ColumnView keys;
};

/// For the images that no run names.
void PadTo(std::size_t size, RowsBuilder& rows) {
  while (rows.size() < size) {
    const std::size_t image = rows.AddImage();
    for (ColumnBuilder& column : rows.columns()) column.SetNull(image);
  }
}

}  // namespace

std::optional<ColumnView> FindColumn(const TableRows& rows, std::string_view name) {
  const auto column = std::ranges::find(rows.schema->columns, name, &Column::name);
  if (column == rows.schema->columns.end()) return std::nullopt;
  return ColumnView::Of(rows, column - rows.schema->columns.begin());
}

void AppendMessageColumns(const ChangeBatch& messages, std::span<const std::vector<std::uint64_t>> kept,
                          ChangeBatch& decoded) {
  const AddedColumns& columns = StreamersColumns();
  std::deque<RowsBuilder> added;
  for (const TableRows& rows : decoded.tables) added.emplace_back(columns.schema(), rows.size());

  // The records are in the order of the messages, though their runs may end elsewhere.
  auto next = decoded.entries.begin();
  RowRun rest;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const auto& run = std::get<RowRun>(messages.entries[i]);
    const Messages from(messages.tables[run.table]);
    std::size_t message = run.first_image;
    for (const std::uint64_t offset : kept[i]) {
      while (from.offsets.ValueAt<std::uint64_t>(message) != offset) ++message;
      if (rest.changes == 0) rest = std::get<RowRun>(*next++);
      PadTo(rest.first_image++, added[rest.table]);
      from.AddTo(added[rest.table], message);
      --rest.changes;
    }
  }
  for (std::size_t i = 0; i < added.size(); ++i) {
    PadTo(decoded.tables[i].size(), added[i]);
    decoded.tables[i] = columns.Join(decoded.tables[i], std::move(added[i]).Finish());
  }
}

}  // namespace levada::decode
