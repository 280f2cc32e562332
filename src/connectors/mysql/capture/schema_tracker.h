#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "connectors/mysql/capture/bookmark.h"
#include "connectors/mysql/capture/history.h"
#include "databases/mysql/rows/table_map.h"
#include "databases/mysql/schema/statement.h"
#include "databases/table_filter.h"

namespace levada::mysql {

/// A table at the point that the stream has reached.
struct Definition {
  TableDefPtr table;  ///< Null if it is absent, or if nothing proves its shape.
  bool absent = false;
  bool awaits_ddl = false;  ///< Its shape will be provable after DDL that is still to come.
  std::string doubt;        ///< Why it is null.
};

/// Keeps the catalog in step with the stream, and recovers what the stream does not say. It never guesses.
class SchemaTracker {
 public:
  /// `history` is null when there is no server, and otherwise must outlive the tracker. Its present tells
  /// where
  /// foreign keys and shadow tables may be.
  SchemaTracker(std::shared_ptr<const FrozenCatalog> catalog, TableFilter filter, History* history);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  std::shared_ptr<const FrozenCatalog> Freeze();

  /// Whether the table's changes are wanted. Those of another table's shadow are not, unless it is named.
  [[nodiscard]] bool IsCaptured(const TableName& name) const;
  [[nodiscard]] std::vector<TableName> CapturedTables() const;
  [[nodiscard]] const TableFilter& filter() const { return filter_; }

  StatementEffects Apply(const Statement& statement);

  /// Forgets a table's shape, which turned out to be wrong.
  void Doubt(const TableName& name, std::string reason);

  /// The table as it was after `point`, which is where the stream stands.
  Result<Definition> Define(const TableName& name, LogPoint point) { return Define(name, nullptr, point); }

  /// The same, checked against and completed by the table map that came with its rows.
  Result<Definition> Define(const TableName& name, const TableMap* map, LogPoint point);

  /// One schema for each definition, so that sinks can tell by its address that nothing changed.
  SchemaPtr SchemaOf(const TableDefPtr& table);

  /// The tables that have or may have a foreign key to `parent` that changes their rows.
  [[nodiscard]] std::set<TableName> PossibleChildren(const TableName& parent) const;

  /// The captured tables among those of any parent.
  [[nodiscard]] std::set<TableName> CapturedChildren() const;

 private:
  Result<Definition> Recover(const TableName& name, const TableMap* map, LogPoint point);
  [[nodiscard]] bool IsSequence(const TableName& name) const;
  void Vacate(const TableName& name);
  void Adopt(const TableDefPtr& table);
  void NoteChild(const TableDefPtr& table);
  void Changed() { frozen_.reset(); }

  Catalog catalog_;
  std::shared_ptr<const FrozenCatalog> frozen_;  ///< Null if `catalog_` has changed since.
  TableFilter filter_;
  History* history_;
  bool replayed_ = false;

  std::set<TableName> present_tables_;
  std::map<TableName, std::set<TableName>> children_;  ///< By parent. Holds more than is true, never less.
  std::map<TableName, std::pair<TableDefPtr, SchemaPtr>> schemas_;
};

}  // namespace levada::mysql
