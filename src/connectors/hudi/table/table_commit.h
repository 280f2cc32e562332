#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/table/merge.h"
#include "connectors/hudi/table/table.h"

namespace levada::hudi {

/// One file that a commit is to write.
struct FileJob {
  GroupId group = 0;
  std::vector<Layers> inputs;  ///< A log has one, which holds only what is new.
  bool is_log = false;
  WriteStat stat;      ///< Its maker counts the changes, and the commit fills in the rest.
  std::string staged;  ///< If set, Stage has written the file, and this is its hidden name.
};

/// One instant that writes files.
struct TableCommit {
  Table* table = nullptr;
  std::string time;
  Action action = Action::kCommit;
  std::string operation;  ///< As Hudi spells it.
  std::string plan;       ///< Of a compaction.
  Compression compression = Compression::kSnappy;
  std::vector<FileJob> files;
  std::vector<GroupId> replaced;
};

/// Does all but publish: marks each commit as pending, writes its files on every core, and drafts its
/// metadata. All of that is durable on return, and no reader sees any of it.
Result<void> Prepare(std::span<TableCommit> commits);

/// In one of the `tasks` that share a commit, which has its time: writes the files where no reader sees them,
/// under names that no other attempt has. They join the table only if the owner of its lock prepares their
/// jobs.
Result<void> Stage(TableCommit& commit, std::size_t task, std::size_t tasks);

/// Shows a prepared commit to readers, in one step.
Result<void> Publish(TableCommit& commit);

struct Written {
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
};

/// Writes what wins among `layers` as a log file. The file is not synced.
Result<Written> WriteLog(const Table& table, const Layers& layers, const std::string& path, Stamp stamp,
                         Compression compression);

}  // namespace levada::hudi
