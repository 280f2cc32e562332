#include "databases/mysql/schema/foreign_key_editor.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "databases/mysql/text/names.h"

namespace levada::mysql {
namespace {

std::string GeneratedPrefix(const TableName& table) { return table.table + "_ibfk_"; }

std::uint64_t HighestGeneratedNumber(const TableDef& table) {
  const std::string prefix = GeneratedPrefix(table.name);
  std::uint32_t highest = 0;
  for (const ForeignKey& key : table.foreign_keys) {
    if (!key.name.starts_with(prefix)) continue;
    const std::string_view digits = std::string_view(key.name).substr(prefix.size());
    if (!digits.starts_with('0')) highest = std::max(highest, ParseNumber<std::uint32_t>(digits).value_or(0));
  }
  return highest;
}

/// Other engines read a foreign key, make its index, and forget it.
bool KeepsForeignKeys(const std::string& engine) {
  return engine == kDefaultEngine || engine.starts_with("ndb");
}

std::string NewName(const ColumnRenames& renames, const std::string& column) {
  const auto found =
      std::ranges::find_if(renames, [&](const auto& rename) { return SameName(rename.first, column); });
  return found == renames.end() ? column : found->second;
}

/// Fills in what a new key leaves out, and spells its columns as their tables do.
Result<void> Resolve(ForeignKey& key, ServerVersion version, const Catalog& catalog, const TableDef& child) {
  for (std::string& column : key.columns) column = child.columns[child.ColumnIndex(column).value()].name;

  if (key.parent.database.empty()) key.parent.database = child.name.database;
  key.parent = catalog.Fold(std::move(key.parent));
  const TableDefPtr known = catalog.Find(key.parent);
  const TableDef* parent = key.parent == child.name ? &child : known.get();
  if (key.parent_columns.empty() && version.mariadb) key.parent_columns = key.columns;
  if (key.parent_columns.empty() && parent != nullptr && parent->RowKey() != nullptr) {
    key.parent_columns = parent->RowKey()->columns;
  }
  if (key.parent_columns.size() != key.columns.size()) {
    return Fail(ErrorKind::kBadData, "the columns of {} that it refers to are not known", key.parent);
  }
  for (std::string& column : key.parent_columns) {
    const auto index = parent == nullptr ? std::nullopt : parent->ColumnIndex(column);
    if (index) column = parent->columns[*index].name;
  }
  return {};
}

Result<void> Drop(const Removal& removal, std::vector<ForeignKey>& keys) {
  const auto dropped =
      std::erase_if(keys, [&](const ForeignKey& key) { return SameName(key.name, removal.name); });
  if (dropped == 0 && !removal.conditional && !keys.empty()) {
    return Fail(ErrorKind::kBadData, "the table was not known to have a foreign key {}", removal.name);
  }
  return {};
}

Result<void> FollowColumns(const EditedColumns& edited, bool is_own_parent, ForeignKey& key) {
  for (std::string& column : key.columns) {
    const ColumnDef* successor = edited.Successor(column);
    if (successor == nullptr)
      return Fail(ErrorKind::kBadData, "{} was known to need column {}", key.name, column);
    column = successor->name;
  }
  for (std::string& column : key.parent_columns) {
    const ColumnDef* successor = is_own_parent ? edited.Successor(column) : nullptr;
    if (successor != nullptr) column = successor->name;
  }
  return {};
}

}  // namespace

Result<void> EditForeignKeys(const TableDef& before, const TableChange& change, const EditedColumns& edited,
                             ServerVersion version, const Catalog& catalog, TableDef& after) {
  if (!KeepsForeignKeys(after.engine)) return {};
  after.foreign_keys = before.foreign_keys;
  for (const Removal& removal : change.removals) {
    if (removal.kind == Removal::Kind::kForeignKey) LEVADA_TRY(Drop(removal, after.foreign_keys));
  }
  for (ForeignKey& key : after.foreign_keys) LEVADA_TRY(FollowColumns(edited, key.parent == after.name, key));

  std::uint64_t number = HighestGeneratedNumber(before);
  for (const ForeignKeySpec& spec : change.foreign_keys) {
    ForeignKey key = spec.key;
    LEVADA_TRY(Resolve(key, version, catalog, after));
    if (key.name.empty() && version.mariadb) key.name = spec.index_name;
    if (key.name.empty()) key.name = fmt::format("{}{}", GeneratedPrefix(after.name), ++number);
    after.foreign_keys.push_back(std::move(key));
  }
  SortForeignKeys(after);
  return {};
}

TableDef Renamed(TableDef table, const TableName& name) {
  const std::string prefix = GeneratedPrefix(table.name);
  for (ForeignKey& key : table.foreign_keys) {
    if (key.name.starts_with(prefix)) key.name.replace(0, prefix.size(), GeneratedPrefix(name));
  }
  table.name = name;
  SortForeignKeys(table);
  return table;
}

TableDef FollowParent(TableDef child, const TableName& from, const TableName& to,
                      const ColumnRenames& columns) {
  for (ForeignKey& key : child.foreign_keys) {
    if (key.parent != from) continue;
    key.parent = to;
    for (std::string& column : key.parent_columns) column = NewName(columns, column);
  }
  return child;
}

void SortForeignKeys(TableDef& table) { std::ranges::stable_sort(table.foreign_keys, {}, &ForeignKey::name); }

}  // namespace levada::mysql
