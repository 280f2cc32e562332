#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/result.h"
#include "connectors/hudi/table/journal.h"
#include "connectors/hudi/table/table.h"
#include "connectors/hudi/table/table_commit.h"
#include "model/checkpoint.h"

namespace levada::hudi {

/// The tables of one pipeline, which commit and restore together. After a failure it must be opened again.
/// For one thread at a time.
class Lake {
 public:
  /// By their times, the encoded checkpoints of a pipeline's commits.
  using Checkpoints = std::map<std::string, std::string>;

  /// Locks the journal and each table that it names, and finishes or undoes what a crash cut short.
  /// `storage` must outlive the result.
  static Result<std::unique_ptr<Lake>> Open(const Storage& storage, std::string journal_directory,
                                            Terms terms = {});

  /// What Open and then Position would give. Takes no lock and changes nothing.
  static Result<std::optional<Checkpoint>> Peek(const Storage& storage, const Journal& journal);

  /// Where the source stands.
  Result<std::optional<Checkpoint>> Position() const;

  /// Opens the table if it is new to the pipeline. It need not exist yet.
  Result<Table*> TableAt(const std::string& path);

  /// By path.
  [[nodiscard]] const std::map<std::string, std::unique_ptr<Table>>& tables() const { return tables_; }

  /// Gives `commits` one time, and publishes them with `checkpoint`: after a crash, all or none. With no
  /// commit, only the journal hears of the checkpoint.
  Result<void> Commit(std::span<TableCommit> commits, const Checkpoint& checkpoint);

  /// Fixes the time of the next commit, so that tasks can write its files. No table may be opened before it.
  const std::string& ReserveTime() { return reserved_time_ = NextTime(); }

  /// The partitions of `table` that the load under way has overwritten, which the next commit records.
  std::set<std::string>& Overwritten(const Table& table) { return overwritten_[KeyOf(table)]; }

  /// Durably forgets those, so that the next load overwrites them again.
  Result<void> EndLoad();

  /// Of the commits that some table has not archived yet.
  Result<Checkpoints> History() const;

  /// Takes every table and the source back to the commit at `time`, which History gave.
  Result<void> Restore(const std::string& time, const std::string& checkpoint);

 private:
  Lake(const Storage& storage, Journal journal) : storage_(&storage), journal_(std::move(journal)) {}

  [[nodiscard]] std::string KeyOf(const Table& table) const {
    return RelativePath(journal_.directory(), table.path());
  }
  [[nodiscard]] std::string JournalFrom(const Table& table) const {
    return RelativePath(table.path(), journal_.directory());
  }

  [[nodiscard]] std::string NextTime() const;
  Result<Table*> OpenTable(const std::string& path);
  Result<void> OpenKnownTables();
  Result<void> CheckForLostCommits();
  Result<void> FinishRestore();

  const Storage* storage_;
  Journal journal_;
  Terms terms_;
  std::map<std::string, std::unique_ptr<Table>> tables_;
  std::map<std::string, std::set<std::string>> overwritten_;
  std::string reserved_time_;
};

}  // namespace levada::hudi
