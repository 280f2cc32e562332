#include "databases/mysql/schema/table_editor.h"

#include <algorithm>
#include <utility>

#include "databases/mysql/schema/column_editor.h"
#include "databases/mysql/schema/foreign_key_editor.h"
#include "databases/mysql/schema/key_editor.h"
#include "databases/mysql/text/names.h"

namespace levada::mysql {
namespace {

bool HasNamed(const auto& items, std::string_view name) {
  return std::ranges::any_of(items, [&](const auto& item) { return SameName(item.name, name); });
}

/// No server runs a statement past these sizes. They bound the work of matching names against names.
bool IsPlausible(const TableChange& change) {
  constexpr std::size_t kMostColumns = 4096;
  constexpr std::size_t kMostKeys = 512;
  constexpr std::size_t kMostKeyParts = 32;
  return change.columns.size() <= kMostColumns && change.removals.size() <= kMostColumns + kMostKeys &&
         change.keys.size() + change.renamed_indexes.size() <= kMostKeys &&
         std::ranges::all_of(change.keys,
                             [](const KeySpec& key) { return key.parts.size() <= kMostKeyParts; });
}

/// DROP CONSTRAINT names a foreign key, a unique key, or else a check.
void ResolveConstraints(const TableDef& table, ServerVersion version, TableChange& change) {
  const auto is_constraint = [&](const std::string& name) {
    return std::ranges::any_of(table.unique_keys, [&](const KeyDef& key) {
      const bool is_hidden_hash =
          version.mariadb && key.is_prefix && key.prefix_lengths.empty() && table.engine != kMemoryEngine;
      return SameName(key.name, name) && !is_hidden_hash;
    });
  };
  for (Removal& removal : change.removals) {
    if (removal.kind != Removal::Kind::kConstraint) continue;
    if (HasNamed(table.foreign_keys, removal.name)) {
      removal.kind = Removal::Kind::kForeignKey;
    } else if (is_constraint(removal.name)) {
      removal.kind = Removal::Kind::kIndex;
    }
  }
}

/// Drops the column clauses whose IF EXISTS or IF NOT EXISTS does not hold of the table as it was.
void DropUnmetColumns(const TableDef& table, TableChange& change) {
  std::vector<ColumnChange> kept;
  for (ColumnChange& clause : change.columns) {
    const std::string& name = clause.spec.column.name;
    const auto defines = [&](const ColumnChange& earlier) {
      return SameName(earlier.spec.column.name, name);
    };
    const bool is_met = clause.old_name.empty()
                            ? !table.ColumnIndex(name) && std::ranges::none_of(kept, defines)
                            : table.ColumnIndex(clause.old_name).has_value();
    if (!clause.conditional || is_met) kept.push_back(std::move(clause));
  }
  change.columns = std::move(kept);
}

/// The name by which IF NOT EXISTS looks for an index.
std::string_view SoughtName(const KeySpec& key) {
  if (key.kind == KeySpec::Kind::kPrimary) return kPrimaryKeyName;
  return key.name.empty() ? key.parts.front().column : key.name;
}

void DropUnmetKeys(const TableDef& table, TableChange& change) {
  const auto drops_foreign_key = [&](std::string_view name) {
    return std::ranges::any_of(change.removals, [&](const Removal& r) {
      return r.kind == Removal::Kind::kForeignKey && SameName(r.name, name);
    });
  };
  std::vector<KeySpec> keys;
  std::vector<ForeignKeySpec> foreign_keys;
  auto foreign_key = change.foreign_keys.begin();
  for (KeySpec& key : change.keys) {
    const std::string name(SoughtName(key));
    const auto has_name = [&](const KeySpec& earlier) {
      return earlier.origin != IndexDef::Origin::kImplied && SameName(SoughtName(earlier), name);
    };
    if (key.origin == IndexDef::Origin::kImplied) {
      ForeignKeySpec& spec = *foreign_key++;
      const bool exists = HasNamed(table.foreign_keys, name) && !drops_foreign_key(name);
      if (key.conditional && exists) continue;
      foreign_keys.push_back(std::move(spec));
    }
    const bool exists = HasNamed(table.unique_keys, name) || HasNamed(table.other_indexes, name);
    if (!key.conditional || !(exists || std::ranges::any_of(keys, has_name))) keys.push_back(std::move(key));
  }
  change.keys = std::move(keys);
  change.foreign_keys = std::move(foreign_keys);
}

/// The hidden column behind an index of an expression comes last in a row, unless the index is renamed while
/// a column is added.
bool BuriesHiddenColumn(const TableDef& table, const TableChange& change) {
  const auto is_of_expression = [&](const IndexRename& rename) {
    return std::ranges::any_of(table.other_indexes, [&](const IndexDef& index) {
      return SameName(index.name, rename.from) && std::ranges::contains(index.columns, "");
    });
  };
  return !change.columns.empty() && std::ranges::any_of(change.renamed_indexes, is_of_expression);
}

}  // namespace

Result<TableDef> EditTable(const TableDef& before, TableChange change, ServerVersion version,
                           const Catalog& catalog) {
  if (!IsPlausible(change)) return Fail(ErrorKind::kBadData, "it has more clauses than a server takes");
  if (change.system_versioned) return Fail(ErrorKind::kBadData, "{}", kSystemVersionedDoubt);
  if (change.has_period) return Fail(ErrorKind::kBadData, "periods are not understood");
  if (BuriesHiddenColumn(before, change))
    return Fail(ErrorKind::kBadData, "it may put a hidden column among the others");
  ResolveConstraints(before, version, change);
  DropUnmetColumns(before, change);
  DropUnmetKeys(before, change);

  TableDef after{.name = before.name,
                 .charset = before.charset,
                 .engine = change.engine.empty() ? before.engine : change.engine};
  const bool converts = change.converted_charset.chosen();
  if (const CharsetChoice& choice = converts ? change.converted_charset : change.default_charset;
      choice.chosen()) {
    after.charset =
        choice.is_default ? catalog.DatabaseCharset(before.name.database).value_or("") : choice.name;
  }
  if (converts && change.default_charset.chosen() && change.default_charset.name != after.charset) {
    return Fail(ErrorKind::kBadData, "it names two character sets");
  }

  const EditedColumns edited = LEVADA_TRY(EditColumns(before, change, after.charset, converts));
  after.columns = edited.columns;
  LEVADA_TRY(EditKeys(before, change, edited, version, after));
  LEVADA_TRY(EditForeignKeys(before, change, edited, version, catalog, after));
  return after;
}

bool MayReshape(const TableChange& change, const TableDef* before) {
  const auto may_be_unique = [before](const std::string& index) {
    return before == nullptr || !HasNamed(before->other_indexes, index);
  };
  return !change.columns.empty() || !change.foreign_keys.empty() || change.default_charset.chosen() ||
         change.converted_charset.chosen() || change.system_versioned || change.has_period ||
         std::ranges::any_of(change.keys,
                             [](const KeySpec& key) { return key.kind != KeySpec::Kind::kPlain; }) ||
         std::ranges::any_of(change.renamed_indexes, may_be_unique, &IndexRename::from) ||
         std::ranges::any_of(change.removals, [&](const Removal& removal) {
           return removal.kind != Removal::Kind::kIndex || may_be_unique(removal.name);
         });
}

}  // namespace levada::mysql
