#include "connectors/sql/sink/mapping.h"

#include <algorithm>

#include "base/strings.h"

namespace levada::sql {

std::optional<std::size_t> ColumnNamed(const TableSchema& table, std::string_view name) {
  auto found = std::ranges::find(table.columns, name, &Column::name);
  if (found == table.columns.end()) {
    found = std::ranges::find_if(table.columns,
                                 [&](const Column& column) { return EqualsIgnoringCase(column.name, name); });
  }
  if (found == table.columns.end()) return std::nullopt;
  return found - table.columns.begin();
}

Result<std::string> ScopeOf(const SinkSettings& settings, const Relation& target) {
  if (!settings.shard) return std::string();
  const std::optional<std::size_t> column = ColumnNamed(*target.schema, settings.shard->column);
  if (!column) {
    return Fail(ErrorKind::kConfig, "{} has no column '{}' to tell its shards apart", target.schema->name,
                settings.shard->column)
        .Hint("add it, with a value for the rows that are there, and put it in the table's key");
  }
  return fmt::format("{} = {}", QuoteName(settings.engine, target.schema->columns[*column].name),
                     LEVADA_TRY(QuoteText(settings.engine, settings.shard->value)));
}

bool IsLedgerTable(std::string_view table) {
  return table == "levada_checkpoints" || table == "levada_blobs" || table == "levada_tables";
}

Result<Mapping> Mapping::Of(const SinkSettings& settings, const TableSchema& source, const Relation& target) {
  Mapping mapping{.key = LEVADA_TRY(settings.KeyOf(source)), .scope = LEVADA_TRY(ScopeOf(settings, target))};
  for (const Column& column : source.columns) {
    const std::string name = settings.TargetColumn(column.name);
    const std::optional<std::size_t> place = name.empty() ? std::nullopt : ColumnNamed(*target.schema, name);
    if (place && std::ranges::contains(mapping.columns, place)) {
      return Fail(ErrorKind::kConfig, "two columns of {} would be written to '{}'", source.name, name)
          .Hint("give one of them another name in `columns`");
    }
    mapping.columns.push_back(place);
    mapping.is_kept_on_update.push_back(std::ranges::any_of(settings.keep_on_update, [&](const auto& kept) {
      return EqualsIgnoringCase(kept, name) || EqualsIgnoringCase(kept, column.name);
    }));
  }
  return mapping;
}

}  // namespace levada::sql
