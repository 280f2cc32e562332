#include "engine/reconcile/destinations.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "model/cell.h"

namespace levada::reconcile {
namespace {

using ChangePtr = std::shared_ptr<const SchemaChange>;

Result<ChangeBatch> Apply(Transforms transforms, ChangeBatch batch) {
  for (const auto& transform : transforms) {
    batch = LEVADA_TRY(transform->Apply(std::move(batch)));
    // A row that is left out would look deleted.
    if (!batch.rejects.empty())
      return Fail(ErrorKind::kBadData, "a transform turns a row away: {}", batch.rejects.front().reason);
  }
  return batch;
}

ChangeBatch AsCopied(TableRows rows) {
  const auto count = static_cast<std::uint32_t>(rows.size());
  return {.tables = {std::move(rows)}, .entries = {RowRun{.changes = count, .origin = OriginNow()}}};
}

/// The shapes that the transforms give a table, which they tell even if it has no rows.
Result<std::vector<SchemaPtr>> OutputsOf(const SchemaPtr& table, Transforms transforms) {
  const auto creation =
      std::make_shared<const SchemaChange>(SchemaChange{.table = table->name, .after = table});
  const ChangeBatch batch = LEVADA_TRY(Apply(transforms, {.entries = {creation}}));
  std::vector<SchemaPtr> outputs;
  for (const Entry& entry : batch.entries) {
    const auto* change = std::get_if<ChangePtr>(&entry);
    if (change == nullptr) continue;
    if (!(*change)->after) {
      // A transform says what is wrong with a table only when it meets rows of it.
      LEVADA_TRY(Apply(transforms, AsCopied(RowsFromCells(table, {}))));
      return Fail(ErrorKind::kConfig, "the transforms cannot tell what shape they give {}", table->name);
    }
    outputs.push_back((*change)->after);
  }
  return outputs;
}

/// A table's own rows are those that its truncation would remove. Where they lie among others, that is a
/// deletion by a column's value. An origin with no time says that nothing was really truncated.
std::map<TableName, TableRows> MarksOf(const TableName& table, Transforms transforms) {
  std::map<TableName, TableRows> marks;
  const Result<ChangeBatch> batch = Apply(transforms, {.entries = {Truncate{.table = table}}});
  if (!batch) return marks;
  for (const TableRows& rows : batch->tables) {
    if (rows.schema->columns.size() == 1 && rows.size() == 1) marks[rows.schema->name] = rows;
  }
  return marks;
}

}  // namespace

Origin OriginNow() {
  return {.log = std::make_shared<const std::string>(),
          .time = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now())};
}

Result<std::vector<Destination>> Destination::FindAll(const std::vector<SourceTable>& tables,
                                                      Transforms transforms, const KeptTables& kept) {
  std::vector<Destination> destinations;
  std::map<std::string, std::size_t> by_place;
  for (const SourceTable& table : tables) {
    const std::map<TableName, TableRows> marks = MarksOf(table.schema->name, transforms);
    for (const SchemaPtr& output : LEVADA_TRY(OutputsOf(table.schema, transforms))) {
      const auto [found, is_new] =
          by_place.emplace(LEVADA_TRY(kept.PlaceOf(output->name)), destinations.size());
      if (is_new) destinations.push_back(Destination(found->first, transforms));
      Destination& to = destinations[found->second];
      LEVADA_TRY(to.Admit(output));
      for (const ForeignKey& key : output->foreign_keys)
        to.parents_.insert(LEVADA_TRY(kept.PlaceOf(key.parent)));
      if (is_new || to.feeders_.back().table.schema != table.schema) {
        to.feeders_.push_back({.table = table});
      }
      to.feeders_.back().names.insert(output->name);
      if (const auto mark = marks.find(output->name); mark != marks.end()) {
        to.marks_.push_back(mark->second);
      } else {
        to.is_marked_ = false;
      }
    }
  }
  return destinations;
}

Result<void> Destination::Admit(const SchemaPtr& output) {
  if (!schema_) {
    schema_ = output;
    return {};
  }
  if (KeyNames(*output) != KeyNames(*schema_)) {
    return Fail(ErrorKind::kConfig, "the tables that go to {} have different keys", place_);
  }
  std::vector<Column> columns = schema_->columns;
  for (Column& column : columns) {
    column.nullable = column.nullable || !std::ranges::contains(output->columns, column.name, &Column::name);
  }
  for (const Column& column : output->columns) {
    const auto known = std::ranges::find(columns, column.name, &Column::name);
    if (known == columns.end()) {
      columns.emplace_back(column).nullable = true;
    } else if (known->type != column.type || known->scale != column.scale || known->labels != column.labels ||
               known->precision != column.precision) {
      return Fail(ErrorKind::kConfig, "the tables that go to {} have '{}' as both {} and {}", place_,
                  column.name, known->source_type, column.source_type)
          .Hint("give it one type with a transform");
    } else {
      known->nullable = known->nullable || column.nullable;
    }
  }
  if (columns != schema_->columns) {
    schema_ = TableSchema::Make(schema_->name, std::move(columns), schema_->key, schema_->foreign_keys);
  }
  return {};
}

Result<void> Destination::Scan(std::size_t bytes, const ImagesTaker& take) const {
  for (const Feeder& feeder : feeders_) {
    const auto pass_on = [&](TableRows rows) -> Result<void> {
      return Take(feeder, LEVADA_TRY(Apply(transforms_, AsCopied(std::move(rows)))), take);
    };
    LEVADA_TRY(feeder.table.scan(bytes, pass_on).While("reading {}", feeder.table.schema->name));
  }
  return {};
}

Result<void> Destination::Take(const Feeder& feeder, const ChangeBatch& batch,
                               const ImagesTaker& take) const {
  std::vector<std::vector<std::uint32_t>> images(batch.tables.size());
  for (const Entry& entry : batch.entries) {
    if (const auto* run = std::get_if<RowRun>(&entry)) {
      images[run->table].append_range(std::views::iota(run->first_image, run->first_image + run->changes));
    }
  }
  for (std::size_t table = 0; table < images.size(); ++table) {
    const TableRows& rows = batch.tables[table];
    if (images[table].empty() || !feeder.names.contains(rows.schema->name)) continue;
    const auto is_foreseen = [&](const Column& column) {
      return std::ranges::contains(schema_->columns, column.name, &Column::name);
    };
    if (rows.schema != schema_ && !std::ranges::all_of(rows.schema->columns, is_foreseen)) {
      return Fail(ErrorKind::kConfig, "the transforms give its rows columns that they do not give the table");
    }
    LEVADA_TRY(take(rows, images[table]));
  }
  return {};
}

std::vector<std::uint32_t> Destination::OwnImages(const TableRows& rows) const {
  const auto all = std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(rows.size()));
  if (!is_marked_) return {std::from_range, all};
  std::map<std::size_t, std::set<std::string_view>> values_by_column;
  for (const TableRows& mark : marks_) {
    const std::vector<Column>& columns = rows.schema->columns;
    const auto column = std::ranges::find(columns, mark.schema->columns[0].name, &Column::name);
    const Cell value = CellAt(mark, 0, 0);
    if (column == columns.end() || !std::holds_alternative<std::string_view>(value))
      return {std::from_range, all};
    values_by_column[column - columns.begin()].insert(std::get<std::string_view>(value));
  }
  const auto is_marked = [&](std::uint32_t image) {
    return std::ranges::any_of(values_by_column, [&](const auto& entry) {
      const Cell cell = CellAt(rows, image, entry.first);
      const auto* value = std::get_if<std::string_view>(&cell);
      return value != nullptr && entry.second.contains(*value);
    });
  };
  return {std::from_range, all | std::views::filter(is_marked)};
}

std::set<std::string> Destination::MarkColumns() const {
  std::set<std::string> names;
  for (const TableRows& mark : marks_) names.insert(mark.schema->columns[0].name);
  return names;
}

ChangeBatch Destination::Truncation() const {
  const Origin origin = OriginNow();
  if (!is_marked_) return {.entries = {Truncate{schema_->name, origin}}};
  ChangeBatch batch{.tables = marks_};
  for (std::uint32_t table = 0; table < marks_.size(); ++table) {
    batch.entries.emplace_back(RowRun{Op::kCascadeDelete, table, 0, 1, origin});
  }
  return batch;
}

}  // namespace levada::reconcile
