#include "connectors/sql/sink/tables.h"

#include <algorithm>
#include <ranges>

#include "base/log.h"
#include "base/strings.h"
#include "connectors/sql/sink/ddl.h"
#include "connectors/sql/sink/mapping.h"

namespace levada::sql {
namespace {

/// Tells whether an ALTER TABLE has run. It leaves out the table's options, such as its next AUTO_INCREMENT.
Result<std::string> Fingerprint(Session& session, const TableName& table) {
  const std::string definition = LEVADA_TRY(MySqlDefinition(session, table));
  return Blob::Make(definition.substr(0, definition.rfind("\n)")))->hash;
}

Error IsGone(const TableName& table) {
  return Fail(ErrorKind::kConfig, "{} is gone from the target, with the rows that this pipeline wrote to it",
              table)
      .Hint(
          "restore it, or have it copied again with `levada reset --table`; with capture=diff, `levada "
          "reset`");
}

}  // namespace

Result<void> Tables::Load() {
  for (Holding& holding : LEVADA_TRY(ledger_.LoadHoldings())) {
    Table& table = At(holding.target);
    table.holding = std::move(holding);
  }
  return {};
}

Tables::Table* Tables::MirrorOf(const TableName& source) {
  const auto found = tables_.find(server_.Folded(settings_.TargetOf(source)));
  if (found == tables_.end()) return nullptr;
  const std::optional<Holding>& holding = found->second.holding;
  return holding && !holding->is_retired && holding->source->name == source ? &found->second : nullptr;
}

Result<std::optional<Target>> Tables::Inspect(const TableName& target) {
  return Target::Inspect(tenure_.reader(), server_, target);
}

TableWriter* Tables::ReadyWriter(const Edits& edits) {
  Table& table = At(edits.target);
  if (!table.writer) return nullptr;
  if (table.holding && table.holding->of_records != edits.are_records) return nullptr;
  if (table.bound != edits.source) {
    const bool is_same_source = edits.are_records || table.bound->name == edits.source->name;
    if (!is_same_source || !SameButForName(*table.bound, *edits.source)) return nullptr;
    table.bound = edits.source;
  }
  return table.writer.get();
}

Result<TableWriter*> Tables::WriterFor(const Edits& edits) {
  if (TableWriter* writer = ReadyWriter(edits)) return writer;
  if (!LEVADA_TRY(Shape(edits.target, {edits.source}, edits.are_records))) return nullptr;
  return At(edits.target).writer.get();
}

Result<TableWriter*> Tables::WriterOf(const TableName& source) {
  Table* table = MirrorOf(source);
  if (table == nullptr) return nullptr;
  if (!table->writer) {
    std::optional<Target> target = LEVADA_TRY(Inspect(table->holding->target));
    if (!target) return IsGone(table->holding->target);
    LEVADA_TRY(Bind(*table, table->holding->source, *std::move(target)));
  }
  return table->writer.get();
}

Result<void> Tables::Bind(Table& table, const SchemaPtr& source, Target target) {
  for (const TableName& kin : target.relatives.kin) {
    const auto other = tables_.find(kin);
    if (other == tables_.end() || !other->second.holding || other->second.holding->is_retired) continue;
    return Fail(ErrorKind::kConfig,
                "the pipeline writes {} too, and one shows the other's rows, which would be doubled", kin)
        .Hint(
            "end the inheritance in the target; or, before either is written, `exclude` the child, since a "
            "parent is read with its children's rows");
  }
  Binding binding = LEVADA_TRY(Binding::Of(server_, settings_, source, std::move(target)));
  if (!binding.key.empty() && !binding.is_key_indexed && !table.bound) {
    const TableName& name = binding.target.relation.schema->name;
    log::Warn(
        "{} has no index on its key, so each batch reads all of it. To mend that: CREATE INDEX {} ON {} ({})",
        name, server_.Name(name.table + "_key"), server_.Name(name), NameList(binding.key));
  }
  table.bound = source;
  table.writer = std::make_unique<TableWriter>(tenure_, settings_, std::move(binding));
  return {};
}

Result<void> Tables::Unbind(Table& table) {
  if (!table.writer) return {};
  LEVADA_TRY(busy_.Dismiss(*table.writer));
  table.writer.reset();
  return {};
}

Result<void> Tables::Remember(Table& table, Holding holding) {
  if (!table.holding || EncodeHolding(*table.holding) != EncodeHolding(holding))
    LEVADA_TRY(ledger_.Save(holding));
  table.holding = std::move(holding);
  return {};
}

Result<void> Tables::Release(Table& table) {
  if (table.writer) table.writer->Discard();
  LEVADA_TRY(Unbind(table));
  LEVADA_TRY(ledger_.Release(table.holding->target));
  table.holding.reset();
  return {};
}

Result<void> Tables::ReleaseStrays() {
  for (Table& table : tables_ | std::views::values) {
    if (!table.holding || table.holding->of_records) continue;
    const bool has_moved = &At(settings_.TargetOf(table.holding->source->name)) != &table;
    if (has_moved || !LEVADA_TRY(Inspect(table.holding->target))) LEVADA_TRY(Release(table));
  }
  return {};
}

Result<bool> Tables::MayDefine() {
  if (server_.is_mysql() && !may_commit_) return false;
  LEVADA_TRY(busy_.Flush());
  LEVADA_TRY(tenure_.Writer());
  if (server_.is_mysql()) LEVADA_TRY(tenure_.Commit());
  // PostgreSQL alters no table that has checks put off.
  if (server_.is_postgres())
    LEVADA_TRY(tenure_.Execute("SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED"));
  return true;
}

Result<void> Tables::Claim(const TableName& name, const TableName& source, bool are_records) {
  if (IsLedgerTable(name.table)) return Fail(ErrorKind::kConfig, "that table is levada's own");
  if (const std::optional<Holding>& holding = At(name).holding) {
    if (holding->is_retired || are_records || holding->source->name == source) return {};
    return Fail(ErrorKind::kConfig, "both {} and {} would be written to it", holding->source->name, source)
        .Hint("put {{database}} and {{table}} in `table`, or merge them with a `route` transform");
  }
  for (const Table& other : tables_ | std::views::values) {
    if (are_records || !other.holding || other.holding->is_retired || other.holding->source->name != source)
      continue;
    return Fail(ErrorKind::kConfig, "this pipeline has written the earlier rows of {} to {}", source,
                other.holding->target)
        .Hint("put `table` back as it was, or run `levada reset` to start afresh");
  }
  return ledger_.CheckUnowned(name);
}

Result<bool> Tables::Shape(const TableName& name, Reshape reshape, bool are_records) {
  LEVADA_TRY(Unbind(At(name)));
  LEVADA_TRY(tenure_.LockShapes());
  if (settings_.shared) LEVADA_TRY(Load());  // Other seats may have made and altered tables.
  const bool is_shaped = LEVADA_TRY(ShapeAlone(name, std::move(reshape), are_records));
  LEVADA_TRY(tenure_.UnlockShapes());
  return is_shaped;
}

Result<bool> Tables::ShapeAlone(const TableName& name, Reshape reshape, bool are_records) {
  Table& table = At(name);
  LEVADA_TRY(tenure_.Writer());
  std::optional<Target> target = LEVADA_TRY(Inspect(name));
  if (settings_.apply == Apply::kUpsert) {
    LEVADA_TRY(Claim(name, reshape.source->name, are_records));
    const Design design = LEVADA_TRY(Design::For(server_, settings_, *reshape.source, are_records));
    const bool is_retired = table.holding && table.holding->is_retired;
    if (!target) {
      if (table.holding && !is_retired && !are_records) return IsGone(name);
      LEVADA_TRY(Create(table, name, design, reshape.source, are_records));
    } else {
      // The rows of a dropped table stay only until another takes its place.
      if (is_retired && settings_.on_delete == OnDelete::kDelete) LEVADA_TRY(Clear(*target));
      reshape.is_told = reshape.is_told || is_retired;
      if (!LEVADA_TRY(Alter(table, *target, design, reshape, are_records))) return false;
    }
    target = LEVADA_TRY(Inspect(name));
  }
  if (!target) return Fail(ErrorKind::kConfig, "the target has no such table");
  LEVADA_TRY(Bind(table, reshape.source, *std::move(target)));
  return true;
}

Result<void> Tables::Create(Table& table, const TableName& name, const Design& design,
                            const SchemaPtr& source, bool are_records) {
  // An empty table does no harm if this transaction is undone, so MySQL makes it beside that.
  if (server_.is_mysql() && !beside_) beside_ = LEVADA_TRY(ConnectToWrite(database_));
  Session& session = beside_ ? *beside_ : tenure_.reader();
  if (name.database != settings_.home) LEVADA_TRY(MakeDatabase(session, name.database));
  LEVADA_TRY(CreateTable(session, server_, name, design));
  return Remember(
      table,
      {.target = name, .source = source, .of_records = are_records, .is_made = true, .key = design.key});
}

Result<bool> Tables::Alter(Table& table, const Target& target, const Design& design, const Reshape& reshape,
                           bool are_records) {
  Session& session = tenure_.reader();
  const TableName& name = target.relation.schema->name;
  // All else can be done twice, but a table does not show whether two columns have swapped their names.
  const bool is_noted = server_.is_mysql() && may_commit_ && !reshape.renamed_columns.empty();
  const std::string before = is_noted ? LEVADA_TRY(Fingerprint(session, name)) : "";
  const bool has_renamed = is_noted && LEVADA_TRY(ledger_.LoadAltering()).value_or(before) != before;

  Evolution evolution = LEVADA_TRY(
      Evolve(session, {server_, settings_, target, design, table.holding ? &*table.holding : nullptr, reshape,
                       are_records, has_renamed}));
  if (!evolution.alteration.empty()) {
    if (is_noted && !has_renamed) LEVADA_TRY(ledger_.SaveAltering(before));
    if (!LEVADA_TRY(MayDefine())) return false;
    log::Info("altering {} to follow its source", name);
    Result<void> altered =
        AlterTable(session, server_, target, design, evolution.alteration, evolution.holding.is_made);
    if (!altered) {
      // Or what the user does to mend this would be taken for the renaming.
      if (is_noted && !has_renamed && Fingerprint(session, name) == before &&
          ledger_.SaveAltering(std::nullopt))
        std::ignore = tenure_.Commit();
      return std::move(altered).error();
    }
  }
  if (is_noted) LEVADA_TRY(ledger_.SaveAltering(std::nullopt));
  LEVADA_TRY(Remember(table, std::move(evolution.holding)));
  return true;
}

Result<bool> Tables::Take(const Reshape& reshape) {
  const TableName& source = reshape.source->name;
  const TableName name = settings_.TargetOf(source);
  const std::optional<Holding>& holding = At(name).holding;
  if (!LEVADA_TRY(Shape(name, reshape, holding && holding->of_records).While("shaping {}", name)))
    return false;
  if (!reshape.renamed_columns.empty()) LEVADA_TRY(FollowParent(source, source, reshape.renamed_columns));
  return true;
}

Result<bool> Tables::Take(const RenameTable& rename) {
  if (Table* old = MirrorOf(rename.from)) {
    LEVADA_TRY(Unbind(*old));
    Holding holding = *old->holding;
    const TableName from = holding.target;
    holding.target = settings_.TargetOf(rename.to);
    holding.source = TableSchema::Make(rename.to, holding.source->columns, holding.source->key,
                                       holding.source->foreign_keys);
    Table& table = At(holding.target);
    if (&table != old) {
      // Otherwise it has been renamed already, by the user or before a crash.
      if (LEVADA_TRY(Inspect(from))) {
        const bool is_taken = LEVADA_TRY(Inspect(holding.target)).has_value();
        if (settings_.shard || (is_taken && !(table.holding && table.holding->is_retired))) {
          return Fail(ErrorKind::kConfig, "{} is now {}, but {}", rename.from, rename.to,
                      settings_.shard ? "other shards may still use its table"
                                      : "the target has a table of that name")
              .Hint("rename {} to {} by hand", from, holding.target);
        }
        if (!LEVADA_TRY(MayDefine())) return false;
        if (is_taken) LEVADA_TRY(tenure_.reader().Execute("DROP TABLE " + server_.Name(holding.target)));
        LEVADA_TRY(MoveTable(tenure_.reader(), server_, from, holding.target).While("renaming {}", from));
      }
      LEVADA_TRY(ledger_.Release(from));
      old->holding.reset();
    }
    LEVADA_TRY(Remember(table, std::move(holding)));
  }
  LEVADA_TRY(FollowParent(rename.from, rename.to, {}));
  return true;
}

Result<bool> Tables::Take(const DropTable& drop) {
  Table* table = MirrorOf(drop.table);
  if (table == nullptr) return true;
  LEVADA_TRY(Unbind(*table));
  Holding holding = *table->holding;
  if (settings_.on_drop == OnDrop::kDrop && !settings_.shard) {
    if (!LEVADA_TRY(MayDefine())) return false;
    LEVADA_TRY(tenure_.reader().Execute("DROP TABLE IF EXISTS " + server_.Name(holding.target)));
    LEVADA_TRY(Release(*table));
    return true;
  }
  log::Info("{} is gone from the source, and {} keeps its rows", drop.table, holding.target);
  holding.is_retired = true;
  LEVADA_TRY(Remember(*table, std::move(holding)));
  return true;
}

Result<bool> Tables::Take(const EmptyTable& empty) {
  const TableName name = settings_.TargetOf(empty.table);
  const std::optional<Target> target = LEVADA_TRY(Inspect(name));
  if (!target) {
    // No row is missing now, so the next may make the table anew.
    if (Table* table = MirrorOf(empty.table)) LEVADA_TRY(Release(*table));
    return true;
  }
  LEVADA_TRY(Claim(name, empty.table, /*are_records=*/false).While("emptying {}", name));
  if (const std::unique_ptr<TableWriter>& writer = At(name).writer) writer->Discard();
  LEVADA_TRY(Clear(*target).While("emptying {}", name));
  return true;
}

Result<void> Tables::Clear(const Target& target) {
  LEVADA_TRY(busy_.FlushOrdered());
  const std::string scope = LEVADA_TRY(ScopeOf(settings_, target.relation));
  return emptier_.Empty(target, scope);
}

Result<void> Tables::FollowParent(const TableName& old_name, const TableName& name, const Renames& renamed) {
  for (Table& table : tables_ | std::views::values) {
    if (!table.holding) continue;
    const TableSchema& child = *table.holding->source;
    // A table's new shape says already what became of its references to itself.
    if (child.name == name && old_name == name) continue;
    std::vector<ForeignKey> keys = child.foreign_keys;
    for (ForeignKey& key : keys) {
      if (key.parent != old_name) continue;
      key.parent = name;
      for (std::string& column : key.parent_columns) {
        const auto found = std::ranges::find_if(
            renamed, [&](const auto& names) { return EqualsIgnoringCase(names.first, column); });
        if (found != renamed.end()) column = found->second;
      }
    }
    if (keys == child.foreign_keys) continue;
    Holding holding = *table.holding;
    holding.source = TableSchema::Make(child.name, child.columns, child.key, std::move(keys));
    LEVADA_TRY(Remember(table, std::move(holding)));
  }
  return {};
}

std::vector<std::pair<TableName, ForeignKey>> Tables::KeysTo(const TableName& parent) const {
  std::vector<std::pair<TableName, ForeignKey>> keys;
  for (const Table& table : tables_ | std::views::values) {
    if (!table.holding || table.holding->is_retired) continue;
    for (const ForeignKey& key : table.holding->source->foreign_keys) {
      if (key.parent == parent) keys.emplace_back(table.holding->source->name, key);
    }
  }
  return keys;
}

Result<Judge> Tables::JudgeOf(const Edits& edits) {
  std::vector<std::pair<std::size_t, Fit>> fits;
  if (const TableWriter* writer = ReadyWriter(edits)) {
    for (const Field* field : writer->binding().sourced) fits.emplace_back(*field->source, field->fit);
  } else {
    const Design design = LEVADA_TRY(Design::For(server_, settings_, *edits.source, edits.are_records));
    const std::optional<Target> target = LEVADA_TRY(Inspect(edits.target));
    const std::optional<Holding>& holding = At(edits.target).holding;
    const Reshape reshape{edits.source};
    for (const DesignedColumn& wanted : design.columns) {
      if (!wanted.source) continue;
      const Column& source = edits.source->columns[*wanted.source];
      const std::optional<std::size_t> column =
          target ? ColumnThatStays({server_, settings_, *target, design, holding ? &*holding : nullptr,
                                    reshape, edits.are_records},
                                   wanted)
                 : std::nullopt;
      fits.emplace_back(*wanted.source, column ? FitOf(server_, source, *target, *column, wanted.is_key)
                                               : Fit(server_, source, wanted.type, !wanted.is_key));
    }
  }
  return Judge([fits = std::move(fits)](Row image) {
    Sheet scratch(0, 0);
    for (const auto& [column, fit] : fits) {
      Value value = image[column];
      if (const std::string_view reason = fit.Admit(value, scratch); !reason.empty())
        return fit.Explain(reason);
    }
    return std::string();
  });
}

}  // namespace levada::sql
