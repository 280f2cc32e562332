#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "databases/mysql/schema/catalog.h"
#include "databases/mysql/schema/foreign_key_editor.h"
#include "databases/mysql/schema/statement.h"
#include "databases/mysql/schema/table_change.h"

namespace levada::mysql {

/// Carries out one parsed statement on a catalog, and records what it did to each table. Names are folded.
class CatalogEditor {
 public:
  using Move = std::pair<TableName, TableName>;

  /// `excerpt` is the statement as doubts quote it.
  CatalogEditor(Catalog& catalog, ServerVersion version, std::string excerpt, StatementEffects& effects)
      : catalog_(catalog), version_(version), excerpt_(std::move(excerpt)), effects_(effects) {}

  /// Makes a table anew, in place of any other of that name. `parsed` is whether all of `change` was read.
  void Create(const TableName& name, const Result<void>& parsed, const TableChange& change);

  /// For a CREATE TABLE IF NOT EXISTS that is not known to have made the table.
  void CreatePerhaps(const TableName& name, bool may_have_created);

  /// `may_be_absent` is for ALTER TABLE IF EXISTS.
  void Alter(const TableName& name, const Result<void>& parsed, const TableChange& change,
             bool may_be_absent);

  /// Makes the moves in order. `may_be_absent` is for RENAME TABLE IF EXISTS.
  void Rename(std::span<const Move> moves, bool may_be_absent);

  void Truncate(const TableName& name);
  void Drop(const TableName& name);
  /// For a statement that failed, perhaps after dropping the table.
  void DropPerhaps(const TableName& name);

  void DropDatabase(const std::string& database);

  /// Why the statement left a table that it defines uncertain, if it did.
  [[nodiscard]] const std::optional<Error>& first_doubt() const { return first_doubt_; }

 private:
  /// The entry of a table that exists, uncertain if `table` is an error.
  Catalog::Entry EntryOf(Result<TableDef> table);
  [[nodiscard]] Result<TableDef> CopyOf(const TableName& source, const TableName& name) const;

  /// Moves an entry to another name, with what depends on its name.
  void MoveEntry(const TableName& from, const TableName& to);
  void UpdateChildren(const TableName& from, const TableName& to, const ColumnRenames& columns);
  void ApplyPartner(const TableName& name, const PartitionPartner& partner);

  /// Reports the children whose keys changed, unless they have an effect already.
  void ReportChildren();

  Catalog& catalog_;
  ServerVersion version_;
  std::string excerpt_;
  StatementEffects& effects_;
  std::map<TableName, TableDefPtr> children_before_;
  std::optional<Error> first_doubt_;
};

}  // namespace levada::mysql
