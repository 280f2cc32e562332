#include "connectors/mysql/capture/schema_tracker.h"

#include <algorithm>

#include "base/log.h"
#include "connectors/mysql/capture/excerpt.h"
#include "connectors/mysql/capture/shadow_tables.h"

namespace levada::mysql {
namespace {

/// `table` if there is no map or the map agrees with it. Else null, and `doubt` says why.
TableDefPtr Confirmed(const TableDefPtr& table, const TableMap* map, std::string& doubt) {
  if (!table || map == nullptr) return table;
  Result<TableDefPtr> confirmed = map->Confirm(table);
  if (!confirmed) doubt = confirmed.error().message();
  return confirmed.value_or(nullptr);
}

}  // namespace

SchemaTracker::SchemaTracker(std::shared_ptr<const FrozenCatalog> catalog, TableFilter filter,
                             History* history)
    : catalog_(catalog->catalog()),
      frozen_(std::move(catalog)),
      filter_(std::move(filter)),
      history_(history) {
  for (const TableName& name : catalog_.TableNames()) NoteChild(catalog_.Find(name));
  if (history == nullptr) return;
  const Catalog& present = history->present().catalog;
  for (const TableName& name : present.TableNames()) {
    NoteChild(present.Find(name));
    present_tables_.insert(name);
  }
}

std::shared_ptr<const FrozenCatalog> SchemaTracker::Freeze() {
  if (!frozen_) frozen_ = std::make_shared<const FrozenCatalog>(catalog_);
  return frozen_;
}

bool SchemaTracker::IsCaptured(const TableName& name) const {
  if (!filter_.Matches(name) || IsSequence(name)) return false;
  const auto exists = [this](const TableName& original) {
    const Catalog::Presence presence = catalog_.Lookup(original).presence;
    return presence == Catalog::Presence::kUnknown ? present_tables_.contains(original)
                                                   : presence == Catalog::Presence::kPresent;
  };
  return filter_.Names(name) || std::ranges::none_of(OriginalsOfShadow(name), exists);
}

std::vector<TableName> SchemaTracker::CapturedTables() const {
  std::set<TableName> names = present_tables_;
  names.insert_range(catalog_.TableNames());
  std::erase_if(names, [this](const TableName& name) {
    return !IsCaptured(name) || catalog_.Lookup(name).presence == Catalog::Presence::kAbsent;
  });
  return {names.begin(), names.end()};
}

StatementEffects SchemaTracker::Apply(const Statement& statement) {
  StatementEffects effects = ApplyStatement(statement, catalog_);
  if (effects.written.empty() || !effects.tables.empty()) Changed();
  for (const TableEffect& effect : effects.tables) {
    NoteChild(effect.after);
    if (effect.kind == TableEffect::Kind::kDropped) Vacate(effect.name);
    if (effect.kind != TableEffect::Kind::kRenamed) continue;
    Vacate(effect.old_name);
    const std::set<TableName> followers = PossibleChildren(effect.old_name);
    if (!followers.empty()) children_[effect.name].insert_range(followers);
    for (auto& [parent, children] : children_) {
      if (children.contains(effect.old_name)) children.insert(effect.name);
    }
  }
  return effects;
}

void SchemaTracker::Doubt(const TableName& name, std::string reason) {
  catalog_.Doubt(name, std::move(reason));
  Changed();
}

Result<Definition> SchemaTracker::Define(const TableName& name, const TableMap* map, LogPoint point) {
  const Catalog::Entry entry = catalog_.Lookup(name);
  // The server may have a table that the log never created, as after a restore with sql_log_bin = 0.
  if (entry.presence == Catalog::Presence::kAbsent && map == nullptr && !present_tables_.contains(name))
    return Definition{.absent = true};
  std::string doubt = entry.doubt.empty() ? "it was created before the start" : Excerpt(entry.doubt);
  if (const TableDefPtr table = Confirmed(entry.table, map, doubt)) {
    if (table != entry.table) Adopt(table);
    return Definition{table};
  }

  Definition recovered = LEVADA_TRY(Recover(name, map, point));
  if (recovered.table) {
    log::Debug("recovered the definition of {}", name);
    Adopt(recovered.table);
  } else if (recovered.doubt != doubt) {
    recovered.doubt = doubt + "; " + recovered.doubt;
  }
  return recovered;
}

Result<Definition> SchemaTracker::Recover(const TableName& name, const TableMap* map, LogPoint point) {
  Definition found{.doubt = "there is no server to ask"};
  if (history_ != nullptr) {
    // The present definition comes first because it says more than any table map: foreign keys, for one.
    History::Verdict verdict = LEVADA_TRY(history_->LookAhead(name, point));
    found.table = Confirmed(verdict.table, map, found.doubt);
    if (verdict.table && !found.table) {
      LEVADA_TRY(history_->Load());  // DDL kept out of the binlog may be newer than our look at the server.
      verdict = LEVADA_TRY(history_->LookAhead(name, point));
      found.table = Confirmed(verdict.table, map, found.doubt);
    }
    found.absent = map == nullptr && (verdict.absent || verdict.created_later);
    found.awaits_ddl = verdict.changes_later;
    if (verdict.absent) found.doubt = "the account cannot see it, so it may lack SELECT on it";
    if (verdict.changes_later) {
      found.doubt = "today's definition is no guide, because of " + verdict.obstacle;
    } else if (!verdict.obstacle.empty()) {
      return Definition{.doubt = verdict.obstacle};  // The table is of a kind that cannot be captured.
    }
  }
  if (!found.table && map != nullptr) found.table = map->Describe();
  if (found.table || found.absent || history_ == nullptr || std::exchange(replayed_, true)) return found;

  const Catalog replayed = LEVADA_TRY(history_->Replay(point));
  for (const TableName& other : replayed.TableNames()) {
    const TableDefPtr table = replayed.Find(other);
    const TableDefPtr known = catalog_.Find(other);
    const bool lacks_charset = known && known->charset.empty();
    if (table && (lacks_charset || (!known && catalog_.DoubtAbout(other).empty()))) Adopt(table);
    if (!catalog_.DatabaseCharset(other.database)) {
      catalog_.SetDatabaseCharset(other.database, replayed.DatabaseCharset(other.database));
    }
  }
  std::string ignored;
  found.table = Confirmed(catalog_.Find(name), map, ignored);
  return found;
}

void SchemaTracker::Vacate(const TableName& name) {
  schemas_.erase(name);
  present_tables_.erase(name);
}

bool SchemaTracker::IsSequence(const TableName& name) const {
  Catalog::Presence presence = catalog_.Lookup(name).presence;
  if (presence == Catalog::Presence::kUnknown && history_ != nullptr)
    presence = history_->present().catalog.Lookup(name).presence;
  return presence == Catalog::Presence::kSequence;
}

void SchemaTracker::Adopt(const TableDefPtr& table) {
  catalog_.Put(table);
  NoteChild(table);
  Changed();
}

void SchemaTracker::NoteChild(const TableDefPtr& table) {
  if (!table) return;
  for (const ForeignKey& key : table->foreign_keys) {
    if (key.on_delete != ReferentialAction::kNone || key.on_update != ReferentialAction::kNone) {
      children_[key.parent].insert(table->name);
    }
  }
}

std::set<TableName> SchemaTracker::PossibleChildren(const TableName& parent) const {
  const auto found = children_.find(parent);
  return found == children_.end() ? std::set<TableName>() : found->second;
}

std::set<TableName> SchemaTracker::CapturedChildren() const {
  std::set<TableName> captured;
  for (const auto& [parent, children] : children_) captured.insert_range(children);
  std::erase_if(captured, [this](const TableName& name) { return !IsCaptured(name); });
  return captured;
}

SchemaPtr SchemaTracker::SchemaOf(const TableDefPtr& table) {
  if (!table) return nullptr;
  auto& [known, schema] = schemas_[table->name];
  if (!known || (known != table && *known != *table)) schema = MakeSchema(*table);
  known = table;
  return schema;
}

}  // namespace levada::mysql
