#include "formats/records/flat_rows.h"

#include <array>
#include <optional>
#include <ranges>
#include <span>
#include <utility>

#include "base/result.h"
#include "formats/change_columns.h"
#include "formats/records/body_check.h"
#include "model/rows_builder.h"

namespace levada::records {
namespace {

/// Adds an image for each row of `flat`, which are changes, and tells the row its number.
void Describe(const ChangeBatch& batch, FlatRows& flat, RowsBuilder& builder) {
  const std::span<ColumnBuilder, 2> names = builder.columns().last<2>();
  for (FlatRows::Row& row : flat.rows) {
    const Entry& entry = batch.entries[row.entry];
    const auto* run = std::get_if<RowRun>(&entry);
    const std::size_t image =
        run == nullptr
            ? change_columns::AddTruncation(builder, OriginOf(entry))
            : change_columns::AddChange(
                  builder, flat.own, {.op = run->op, .first_image = run->first_image, .origin = &run->origin},
                  row.image);
    names[0].SetBytes(image, flat.own.schema->name.database);
    names[1].SetBytes(image, flat.own.schema->name.table);
    row.added_image = static_cast<std::uint32_t>(image);
  }
}

void AddColumns(const ChangeBatch& batch, std::span<FlatRows> flats) {
  std::size_t images = 0;
  for (FlatRows& flat : flats) {
    if (flat.are_records) {
      flat.added = {.schema = AddedColumns(true)};
    } else {
      images += flat.rows.size();
    }
  }
  auto changes = flats | std::views::filter([](const FlatRows& flat) { return !flat.are_records; });
  if (changes.empty()) return;
  RowsBuilder builder(AddedColumns(false), images);
  for (FlatRows& flat : changes) Describe(batch, flat, builder);
  const TableRows added = std::move(builder).Finish();
  for (FlatRows& flat : changes) flat.added = added;
}

}  // namespace

const SchemaPtr& AddedColumns(bool are_records) {
  static const SchemaPtr kNone = TableSchema::Make({}, {});
  static const SchemaPtr kOfChanges = [] {
    std::vector<Column> columns = change_columns::Schema()->columns;
    columns.push_back({.name = "__database"});
    columns.push_back({.name = "__table"});
    return TableSchema::Make({}, std::move(columns));
  }();
  return are_records ? kNone : kOfChanges;
}

std::vector<FlatRows> Flatten(ChangeBatch& batch) {
  std::vector<FlatRows> flats;
  std::optional<BodyCheck> check;
  const TableRows* current = nullptr;
  std::size_t numbered = 0;
  // By table: as changes, and as records.
  std::vector<std::array<std::optional<std::size_t>, 2>> numbers(batch.tables.size());
  for (std::uint32_t entry = 0; entry < batch.entries.size(); ++entry) {
    if (const auto* truncate = std::get_if<Truncate>(&batch.entries[entry])) {
      flats.push_back({.own = {.schema = TableSchema::Make(truncate->table, {})},
                       .rows = {{entry, 0}},
                       .table_number = numbered++});
      current = nullptr;
    }
    const auto* run = std::get_if<RowRun>(&batch.entries[entry]);
    if (run == nullptr) continue;
    LEVADA_CHECK(run->table < batch.tables.size());
    if (current != &batch.tables[run->table]) {
      current = &batch.tables[run->table];
      std::optional<std::size_t>& number = numbers[run->table][run->origin.is_record ? 1 : 0];
      if (!number) number = numbered++;
      flats.push_back({.own = *current, .are_records = run->origin.is_record, .table_number = *number});
      check.emplace(batch, *current);
    }
    const std::uint32_t end = run->first_image + (run->changes * ImagesPerChange(run->op));
    for (std::uint32_t image = run->first_image; image < end; ++image) {
      if (check->Admit(*run, image)) flats.back().rows.push_back({entry, image});
    }
  }
  AddColumns(batch, flats);
  return flats;
}

}  // namespace levada::records
