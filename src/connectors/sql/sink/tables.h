#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "connectors/sql/sink/busy_writers.h"
#include "connectors/sql/sink/emptying.h"
#include "connectors/sql/sink/evolution.h"
#include "connectors/sql/sink/ledger.h"
#include "connectors/sql/sink/table_writer.h"

namespace levada::sql {

/// The tables that a pipeline writes: makes them, alters them, and keeps a writer for each.
///
/// MySQL commits before it alters a table. Unless that is allowed, a step that needs it returns false or
/// null, and may be taken again later, as may one that a crash cut short.
class Tables {
 public:
  /// The arguments must outlive this.
  Tables(const Database& database, Tenure& tenure, Ledger& ledger, const SinkSettings& settings)
      : database_(database),
        tenure_(tenure),
        server_(tenure.server()),
        ledger_(ledger),
        settings_(settings) {}

  Result<void> Load();

  /// For a pipeline that starts afresh: lets go of the tables that are gone, or that `table` no longer names.
  Result<void> ReleaseStrays();

  void AllowCommits(bool allows) { may_commit_ = allows; }

  /// The writer of these edits, if the table has their shape already.
  TableWriter* ReadyWriter(const Edits& edits);
  Result<TableWriter*> WriterFor(const Edits& edits);

  /// The writer of a source's table in its last shape. Null if the pipeline has no such table.
  Result<TableWriter*> WriterOf(const TableName& source);

  Result<bool> Take(const Reshape& reshape);
  Result<bool> Take(const RenameTable& rename);
  Result<bool> Take(const DropTable& drop);
  Result<bool> Take(const EmptyTable& empty);

  /// Judges rows by the columns that their table will have. Changes nothing.
  Result<Judge> JudgeOf(const Edits& edits);

  /// The foreign keys to `parent`, each with the source that has it.
  [[nodiscard]] std::vector<std::pair<TableName, ForeignKey>> KeysTo(const TableName& parent) const;

  [[nodiscard]] BusyWriters& busy() { return busy_; }
  [[nodiscard]] const Emptier& emptier() const { return emptier_; }

 private:
  struct Table {
    std::optional<Holding> holding;
    SchemaPtr bound;  ///< The last that was found to have the writer's shape.
    std::unique_ptr<TableWriter> writer;
  };

  Table& At(const TableName& target) { return tables_[server_.Folded(target)]; }
  Table* MirrorOf(const TableName& source);
  Result<std::optional<Target>> Inspect(const TableName& target);
  Result<bool> Shape(const TableName& name, Reshape reshape, bool are_records);
  Result<bool> ShapeAlone(const TableName& name, Reshape reshape, bool are_records);
  Result<void> Claim(const TableName& name, const TableName& source, bool are_records);
  Result<bool> Alter(Table& table, const Target& target, const Design& design, const Reshape& reshape,
                     bool are_records);
  Result<void> Create(Table& table, const TableName& name, const Design& design, const SchemaPtr& source,
                      bool are_records);
  Result<void> Bind(Table& table, const SchemaPtr& source, Target target);
  Result<void> Unbind(Table& table);
  Result<void> Clear(const Target& target);
  Result<void> Remember(Table& table, Holding holding);
  Result<void> Release(Table& table);
  Result<void> FollowParent(const TableName& old_name, const TableName& name, const Renames& renamed);
  Result<bool> MayDefine();

  const Database& database_;
  Tenure& tenure_;
  const Server& server_;
  Ledger& ledger_;
  const SinkSettings& settings_;
  std::map<TableName, Table> tables_;  ///< By their folded names in the target.
  BusyWriters busy_;
  Emptier emptier_{tenure_};
  std::unique_ptr<Session> beside_;  ///< Makes MySQL's tables.
  bool may_commit_ = false;
};

}  // namespace levada::sql
