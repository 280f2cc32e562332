#include "databases/relations.h"

#include <algorithm>
#include <optional>

namespace levada::sql {
namespace {

/// Where each of `wanted` is among `kept`, if all are.
std::optional<std::vector<std::size_t>> PlacesOf(std::span<const std::size_t> wanted,
                                                 std::span<const std::size_t> kept) {
  std::vector<std::size_t> places;
  for (const std::size_t column : wanted) {
    const auto found = std::ranges::find(kept, column);
    if (found == kept.end()) return std::nullopt;
    places.push_back(static_cast<std::size_t>(found - kept.begin()));
  }
  return places;
}

}  // namespace

std::vector<std::size_t> ChooseKey(std::span<const Column> columns, std::span<const Index> indexes) {
  const auto is_nullable = [&](std::size_t column) { return columns[column].nullable; };
  const auto key = std::ranges::find_if(indexes, [&](const Index& index) {
    return index.is_unique && std::ranges::none_of(index.columns, is_nullable);
  });
  return key == indexes.end() ? std::vector<std::size_t>() : key->columns;
}

Relation Narrowed(const Relation& relation, std::span<const std::size_t> columns) {
  const TableSchema& schema = *relation.schema;
  Relation narrow{
      .schema = TableSchema::Make(schema.name, Picked(schema.columns, columns),
                                  PlacesOf(schema.key, columns).value_or(std::vector<std::size_t>())),
      .facts = Picked(relation.facts, columns),
      .from = relation.from,
      .plan = relation.plan};
  for (const Index& index : relation.indexes) {
    if (auto places = PlacesOf(index.columns, columns))
      narrow.indexes.emplace_back(index.name, *std::move(places), index.is_unique);
  }
  return narrow;
}

void TextColumns::Declare(OptionSet& options) {
  options.Add("as_text", &names_,
              "Columns to read as the text that the database prints, as COLUMN or TABLE.COLUMN. For those "
              "that hold such values as an infinite date, or a word among numbers.");
}

bool TextColumns::Contains(const TableName& table, std::string_view column) const {
  return std::ranges::contains(names_, column) ||
         std::ranges::contains(names_, fmt::format("{}.{}", table.table, column));
}

Error TextColumns::Unfit(const TableSchema& schema, std::size_t column, std::string_view what) {
  const Column& unfit = schema.columns[column];
  return Fail(ErrorKind::kBadData, "column '{}' of {}, which is {}, holds {}", unfit.name, schema.name,
              unfit.source_type, what)
      .Hint("mend the row, or read the column as text with as_text={}.{}", schema.name.table, unfit.name);
}

}  // namespace levada::sql
