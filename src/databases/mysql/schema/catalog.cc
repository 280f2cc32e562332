#include "databases/mysql/schema/catalog.h"

#include <algorithm>
#include <ranges>

#include "databases/mysql/text/names.h"

namespace levada::mysql {

Catalog::Catalog(bool folds_names) : folds_names_(folds_names) {}

bool Catalog::folds_names() const { return folds_names_; }

TableName Catalog::Fold(TableName name) const {
  if (!folds_names_) return name;
  return {FoldName(name.database), FoldName(name.table)};
}

Catalog::Entry Catalog::Database::Unlisted() const {
  return complete ? Entry{.presence = Presence::kAbsent} : Entry{.doubt = doubt};
}

const Catalog::Database& Catalog::FindDatabase(const std::string& database) const {
  static const Database kUnknown;
  static const Database kAbsent{.presence = Presence::kAbsent, .complete = true};
  if (const Database* found = databases_.Find(database)) return *found;
  return complete_ ? kAbsent : kUnknown;
}

Catalog::Database& Catalog::EditDatabase(const std::string& database) {
  Database before = FindDatabase(database);
  return databases_.Edit(database) = std::move(before);
}

Catalog::Entry Catalog::Lookup(const TableName& name) const {
  const Database& database = FindDatabase(name.database);
  const Entry* found = database.tables.Find(name.table);
  return found == nullptr ? database.Unlisted() : *found;
}

void Catalog::Set(const TableName& name, Entry entry) {
  if (entry == Lookup(name)) return;
  Database& database = EditDatabase(name.database);
  if (database.presence == Presence::kAbsent) database = {};  // It was made without being logged.
  if (entry.presence == Presence::kPresent) database.presence = Presence::kPresent;

  if (entry == database.Unlisted()) {
    database.tables.Erase(name.table);
  } else {
    database.tables.Edit(name.table) = std::move(entry);
  }
}

TableDefPtr Catalog::Find(const TableName& name) const { return Lookup(name).table; }

bool Catalog::Exists(const TableName& name) const { return Lookup(name).presence == Presence::kPresent; }

std::string Catalog::DoubtAbout(const TableName& name) const { return Lookup(name).doubt; }

std::vector<TableName> Catalog::TableNames() const {
  std::vector<TableName> names;
  for (const auto& [database_name, database] : databases_.entries()) {
    for (const auto& [table, entry] : database.tables.entries()) {
      if (entry.presence == Presence::kPresent) names.push_back({database_name, table});
    }
  }
  return names;
}

std::vector<TableDefPtr> Catalog::ChildrenOf(const TableName& parent) const {
  std::vector<TableDefPtr> children;
  for (const Database& database : databases_.entries() | std::views::values) {
    for (const Entry& entry : database.tables.entries() | std::views::values) {
      if (entry.table && std::ranges::contains(entry.table->foreign_keys, parent, &ForeignKey::parent)) {
        children.push_back(entry.table);
      }
    }
  }
  return children;
}

void Catalog::Put(TableDefPtr table) {
  const TableName name = table->name;
  Set(name, {.presence = Presence::kPresent, .table = std::move(table)});
}

void Catalog::Doubt(const TableName& name, std::string reason) { Set(name, {.doubt = std::move(reason)}); }

std::optional<std::string> Catalog::DatabaseCharset(const std::string& database) const {
  return FindDatabase(database).charset;
}

void Catalog::SetDatabaseCharset(const std::string& database, std::optional<std::string> charset) {
  Database& edited = EditDatabase(database);
  if (edited.presence == Presence::kAbsent) edited = {};
  if (charset) edited.presence = Presence::kPresent;
  edited.charset = std::move(charset);
}

void Catalog::DoubtDatabase(const std::string& database, const std::string& reason) {
  databases_.Edit(database) = {.doubt = reason};
}

Catalog::Presence Catalog::DatabasePresence(const std::string& database) const {
  return FindDatabase(database).presence;
}

void Catalog::AddDatabase(const std::string& database, bool complete) {
  Database& added = EditDatabase(database);
  added.presence = Presence::kPresent;
  added.complete = complete;
}

std::vector<std::pair<TableName, Catalog::Entry>> Catalog::DropDatabase(const std::string& database) {
  std::vector<std::pair<TableName, Entry>> dropped;
  for (const auto& [table, entry] : FindDatabase(database).tables.entries()) {
    if (entry.presence == Presence::kPresent) dropped.emplace_back(TableName{database, table}, entry);
  }
  if (complete_) {
    databases_.Erase(database);
  } else {
    databases_.Edit(database) = {.presence = Presence::kAbsent, .complete = true};
  }
  return dropped;
}

bool Catalog::IsTemporary(std::uint32_t session, const TableName& name) const {
  return temporaries_.contains({session, name});
}

void Catalog::SetTemporary(std::uint32_t session, const TableName& name, bool exists) {
  if (exists) {
    temporaries_.emplace(session, name);
  } else {
    temporaries_.erase({session, name});
  }
}

}  // namespace levada::mysql
