#include "databases/mysql/schema/catalog_editor.h"

#include <fmt/format.h>

#include "databases/mysql/schema/table_editor.h"
#include "databases/mysql/schema/value_changes.h"

namespace levada::mysql {
namespace {

using Kind = TableEffect::Kind;
using Presence = Catalog::Presence;

TableDefPtr Share(TableDef table) { return std::make_shared<const TableDef>(std::move(table)); }

ColumnRenames RenamesOf(const TableChange& change, const TableDef* before) {
  ColumnRenames renames;
  for (const ColumnChange& clause : change.columns) {
    if (clause.old_name.empty()) continue;
    const auto index = before == nullptr ? std::nullopt : before->ColumnIndex(clause.old_name);
    if (before != nullptr && !index) continue;
    const std::string& old_name = index ? before->columns[*index].name : clause.old_name;
    if (old_name != clause.spec.column.name) renames.emplace_back(old_name, clause.spec.column.name);
  }
  return renames;
}

}  // namespace

Catalog::Entry CatalogEditor::EntryOf(Result<TableDef> table) {
  if (table) return {.presence = Presence::kPresent, .table = Share(std::move(*table))};
  if (!first_doubt_) first_doubt_ = table.error();
  return {.presence = Presence::kPresent, .doubt = fmt::format("{} ({})", excerpt_, table.error().message())};
}

Result<TableDef> CatalogEditor::CopyOf(const TableName& source, const TableName& name) const {
  const TableDefPtr original = catalog_.Find(source);
  if (!original) return Fail(ErrorKind::kBadData, "the definition of {} is not known", source);
  TableDef copy = *original;
  copy.name = name;
  copy.foreign_keys.clear();
  return copy;
}

void CatalogEditor::Create(const TableName& name, const Result<void>& parsed, const TableChange& change) {
  if (catalog_.Exists(name)) Drop(name);
  if (change.is_sequence || (change.like && catalog_.Lookup(*change.like).presence == Presence::kSequence)) {
    catalog_.Set(name, {.presence = Presence::kSequence});
    return;
  }

  const auto define = [&]() -> Result<TableDef> {
    if (change.has_query) return Fail(ErrorKind::kBadData, "a query gives it its columns");
    if (!parsed) return parsed.error();
    if (change.like) return CopyOf(*change.like, name);
    const TableDef empty{.name = name, .charset = catalog_.DatabaseCharset(name.database).value_or("")};
    return EditTable(empty, change, version_, catalog_);
  };
  catalog_.Set(name, EntryOf(define()));
  effects_.tables.push_back(
      {.kind = Kind::kCreated, .name = name, .after = catalog_.Find(name), .reshapes = true});
}

void CatalogEditor::CreatePerhaps(const TableName& name, bool may_have_created) {
  const Catalog::Entry entry = catalog_.Lookup(name);
  if (entry.presence != Presence::kPresent) {
    catalog_.Set(name, EntryOf(Fail(ErrorKind::kBadData, "the table may have been there already")));
  }
  effects_.tables.push_back(
      {.name = name, .before = entry.table, .after = entry.table, .reshapes = may_have_created});
}

void CatalogEditor::Alter(const TableName& name, const Result<void>& parsed, const TableChange& change,
                          bool may_be_absent) {
  const Catalog::Entry before = catalog_.Lookup(name);
  if (before.presence == Presence::kAbsent && may_be_absent) return;
  const TableName new_name = change.new_name.value_or(name);
  if (before.presence == Presence::kSequence) {
    if (new_name != name) MoveEntry(name, new_name);
    return;
  }

  TableEffect effect{.name = new_name,
                     .before = before.table,
                     .reshapes = !parsed || MayReshape(change, before.table.get()),
                     .changes_rows = change.changes_rows,
                     .renamed_columns = RenamesOf(change, before.table.get())};
  if (!effect.renamed_columns.empty()) UpdateChildren(name, name, effect.renamed_columns);

  if (before.table) {
    Catalog::Entry after =
        EntryOf(parsed ? EditTable(*before.table, change, version_, catalog_) : parsed.error());
    effect.reshapes |= !after.table;
    catalog_.Set(name, std::move(after));
  } else if (before.presence != Presence::kPresent && !may_be_absent) {
    catalog_.Set(name, EntryOf(Fail(ErrorKind::kBadData, "the table was not known before")));
  }
  effect.changes_values = !parsed || MayChangeValues(change, before.table.get(), catalog_.Find(name).get());
  if (new_name != name) {
    MoveEntry(name, new_name);
    effect.kind = Kind::kRenamed;
    effect.old_name = name;
  }
  effect.after = catalog_.Find(new_name);
  effects_.tables.push_back(std::move(effect));
  if (change.partner) ApplyPartner(new_name, *change.partner);
  ReportChildren();
}

void CatalogEditor::ApplyPartner(const TableName& name, const PartitionPartner& partner) {
  if (partner.role == PartitionPartner::Role::kAbsorbed) {
    Drop(partner.name);
    return;
  }
  const TableDefPtr before = catalog_.Find(partner.name);
  const bool created = partner.role == PartitionPartner::Role::kCreated;
  if (created) catalog_.Set(partner.name, EntryOf(CopyOf(name, partner.name)));
  effects_.tables.push_back({.name = partner.name,
                             .before = before,
                             .after = catalog_.Find(partner.name),
                             .reshapes = created,
                             .changes_rows = true});
}

void CatalogEditor::Rename(std::span<const Move> moves, bool may_be_absent) {
  struct Origin {
    TableName name;
    TableDefPtr table;
    std::size_t order;
  };
  std::map<TableName, Origin> origins;  // By where each table is now.
  std::size_t order = 0;

  for (const auto& [from, to] : moves) {
    const Catalog::Entry entry = catalog_.Lookup(from);
    // What is renamed and yet absent is a view. Under IF EXISTS a move onto a table cannot have happened.
    if (entry.presence == Presence::kAbsent || from == to) continue;
    if (may_be_absent && entry.presence == Presence::kUnknown && catalog_.Exists(to)) continue;
    if (entry.presence != Presence::kSequence) {
      auto moved = origins.extract(from);
      const auto child = children_before_.find(from);
      const TableDefPtr& table = child == children_before_.end() ? entry.table : child->second;
      origins.insert_or_assign(to, moved ? std::move(moved.mapped()) : Origin{from, table, order++});
    }
    MoveEntry(from, to);
  }

  std::map<std::size_t, TableEffect> in_order;
  for (const auto& [name, origin] : origins) {
    const bool moved = origin.name != name;
    in_order[origin.order] = {.kind = moved ? Kind::kRenamed : Kind::kAltered,
                              .name = name,
                              .old_name = moved ? origin.name : TableName(),
                              .before = origin.table,
                              .after = catalog_.Find(name)};
  }
  for (auto& [position, effect] : in_order) effects_.tables.push_back(std::move(effect));
  ReportChildren();
}

void CatalogEditor::MoveEntry(const TableName& from, const TableName& to) {
  UpdateChildren(from, to, {});
  children_before_.erase(from);
  Catalog::Entry entry = catalog_.Lookup(from);
  if (entry.table) entry.table = Share(Renamed(*entry.table, to));
  if (entry.presence == Presence::kUnknown && entry.doubt.empty()) {
    entry.doubt = fmt::format("{} (the definition of {} is not known)", excerpt_, from);
  }
  catalog_.Set(from, {.presence = Presence::kAbsent});
  catalog_.Set(to, std::move(entry));
}

void CatalogEditor::UpdateChildren(const TableName& from, const TableName& to, const ColumnRenames& columns) {
  for (const TableDefPtr& child : catalog_.ChildrenOf(from)) {
    TableDef followed = FollowParent(*child, from, to, columns);
    if (followed == *child) continue;
    children_before_.try_emplace(child->name, child);
    catalog_.Put(Share(std::move(followed)));
  }
}

void CatalogEditor::ReportChildren() {
  for (const TableEffect& effect : effects_.tables) children_before_.erase(effect.name);
  for (const auto& [name, before] : children_before_) {
    effects_.tables.push_back(
        {.name = name, .before = before, .after = catalog_.Find(name), .reshapes = true});
  }
  children_before_.clear();
}

void CatalogEditor::Truncate(const TableName& name) {
  const TableDefPtr table = catalog_.Find(name);
  effects_.tables.push_back({.kind = Kind::kTruncated, .name = name, .before = table, .after = table});
}

void CatalogEditor::Drop(const TableName& name) {
  const Catalog::Entry entry = catalog_.Lookup(name);
  catalog_.Set(name, {.presence = Presence::kAbsent});
  if (entry.presence == Presence::kAbsent || entry.presence == Presence::kSequence) return;
  effects_.tables.push_back({.kind = Kind::kDropped, .name = name, .before = entry.table, .reshapes = true});
}

void CatalogEditor::DropPerhaps(const TableName& name) {
  const Catalog::Entry entry = catalog_.Lookup(name);
  if (entry.presence == Presence::kAbsent) return;
  catalog_.Doubt(name, fmt::format("{} (it failed, perhaps after dropping this table)", excerpt_));
  effects_.tables.push_back({.name = name, .before = entry.table, .reshapes = true});
}

void CatalogEditor::DropDatabase(const std::string& database) {
  for (const auto& [name, entry] : catalog_.DropDatabase(database)) {
    effects_.tables.push_back(
        {.kind = Kind::kDropped, .name = name, .before = entry.table, .reshapes = true});
  }
  effects_.dropped_databases.push_back(database);
}

}  // namespace levada::mysql
