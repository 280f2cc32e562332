#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "connectors/hudi/location.h"
#include "connectors/hudi/table/lake.h"
#include "connectors/hudi/write/cascades.h"
#include "connectors/hudi/write/script.h"
#include "connectors/hudi/write/table_writer.h"

namespace levada::hudi {

/// Hands each step to its table, keeps them all within the memory, and commits them together. After a failure
/// it must be opened again. For one thread at a time.
class LakeWriter {
 public:
  /// The arguments must outlive the result.
  static Result<std::unique_ptr<LakeWriter>> Open(const Storage& storage, const Location& location,
                                                  const Settings& settings);

  Result<std::optional<Checkpoint>> Position() const;
  [[nodiscard]] Lake& lake() { return *lake_; }
  Result<void> Play(const Script& script);

  /// Makes a table fit for rows that tasks will write, which are like those of `shape`.
  Result<TableWriter*> Expect(const Edits& shape);

  /// Also runs the services of the tables that changed.
  Result<void> Commit(const Checkpoint& checkpoint);
  Result<void> EndLoad() { return lake_->EndLoad(); }

 private:
  struct Destination {
    std::unique_ptr<TableWriter> writer;
    SchemaPtr fitted_source;  ///< With the next, what the table's shape was last fitted to.
    FieldsPtr fitted_fields;
  };

  LakeWriter(const Storage& storage, std::unique_ptr<Lake> lake, const Location& location,
             const Settings& settings)
      : storage_(storage), lake_(std::move(lake)), location_(location), settings_(settings) {}

  /// `layout` is the one to take the table over with, if it awaits that.
  Result<Table*> OpenTable(const std::string& path, std::optional<Layout> layout);
  Destination& Track(Table& table);
  Result<Destination*> DestinationOf(const TableName& source);

  Result<void> Do(const Edits& edits);
  Result<void> Do(const Truncate& truncate);
  Result<void> Do(const std::shared_ptr<const SchemaChange>& change);
  Result<void> Write(Destination& destination, const Edits& edits);
  Result<void> Rename(const TableName& old_name, const TableName& name);
  void Retire(const TableName& source);

  const Storage& storage_;
  std::unique_ptr<Lake> lake_;
  const Location& location_;
  const Settings& settings_;
  std::map<std::string, Destination> by_path_;
  std::vector<TableWriter*> writers_;
  std::map<TableName, Destination*> by_source_;
  Cascades::Mirrors mirrors_;
  Cascades cascades_{mirrors_};
};

}  // namespace levada::hudi
