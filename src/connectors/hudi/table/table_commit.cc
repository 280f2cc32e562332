#include "connectors/hudi/table/table_commit.h"

#include <arrow/io/interfaces.h>

#include <algorithm>
#include <set>

#include "base/random_token.h"
#include "connectors/hudi/format/log_file.h"
#include "connectors/hudi/store/parallel.h"
#include "connectors/hudi/store/volume.h"
#include "connectors/hudi/table/revoke.h"

namespace levada::hudi {
namespace {

using Output = std::shared_ptr<arrow::io::OutputStream>;

bool IsStaged(const FileJob& job) { return !job.staged.empty(); }

std::string MarkerDirectory(const TableCommit& commit) {
  return commit.table->MetaPath(".temp/" + commit.time);
}

Result<Written> Close(arrow::io::OutputStream& out, std::uint64_t rows) {
  const auto bytes = static_cast<std::uint64_t>(LEVADA_TRY_ARROW(out.Tell()));
  LEVADA_TRY_ARROW(out.Close());
  return Written{rows, bytes};
}

Result<Written> WriteBase(const Table& table, const std::vector<Layers>& inputs, const Output& out,
                          Stamp stamp, Compression compression) {
  const FieldsPtr fields = table.FileFields();
  ParquetWriter writer(out, *fields, std::move(stamp), compression);
  std::uint64_t count = 0;
  for (const Layers& layers : inputs) {
    LEVADA_TRY(Merge(table.storage(), layers, {fields, /*with_stamps=*/true}, [&](const Rows& rows) {
      count += rows.size();
      return writer.Write(rows);
    }));
  }
  LEVADA_TRY(writer.Close());
  return Close(*out, count);
}

Result<Written> WriteLog(const Table& table, const Layers& layers, const Output& out, Stamp stamp,
                         Compression compression) {
  const FieldsPtr fields = table.FileFields();
  LogWriter writer(*out, fields, table.AvroSchema(/*with_meta_columns=*/true), std::move(stamp), compression);
  std::uint64_t count = 0;
  const auto keep = [&](const Rows& rows) {
    count += rows.size();
    return writer.Write(rows);
  };
  LEVADA_TRY(
      Merge(table.storage(), layers, {fields}, keep, [&](const Rows& rows) { return writer.Delete(rows); }));
  LEVADA_TRY(writer.Close());
  return Close(*out, count);
}

/// Names the job's file, and says which slice it follows.
void NameFile(const TableCommit& commit, FileJob& job) {
  const FileGroup& group = commit.table->groups.at(job.group);
  FileName name{group.id, commit.time};
  if (!group.slices.empty()) job.stat.previous_time = group.slices.back().time;
  if (job.is_log) {
    name.log_version = 1;
    name.token = FileName::TokenOfLog(commit.time);
    if (commit.table->layout.version == 6) {
      name.time = job.stat.previous_time;
      name.log_version += group.slices.back().last_log_version;
    }
    job.stat.log_version = name.log_version;
    job.stat.base_file = group.slices.back().base_file;
  }
  job.stat.partition = group.partition;
  job.stat.file_id = group.id;
  job.stat.file = name.Text();
}

Result<void> Begin(TableCommit& commit) {
  Table& table = *commit.table;
  LEVADA_TRY(table.MakeReady());
  if (commit.action == Action::kReplaceCommit) commit.plan = LEVADA_TRY(EncodeReplacePlan(commit.operation));
  for (FileJob& job : commit.files) NameFile(commit, job);
  return table.timeline.Begin(commit.time, commit.action, commit.plan);
}

Result<void> MakePartition(const TableCommit& commit, const std::string& partition) {
  const Table& table = *commit.table;
  const auto depth = partition.empty() ? 0 : 1 + std::ranges::count(partition, '/');
  LEVADA_TRY(table.storage().MakeDirectory(Join(table.path(), partition)));
  return table.storage().Replace(table.PathOf(partition, std::string(kPartitionMarker)),
                                 fmt::format("commitTime={}\npartitionDepth={}\n", commit.time, depth));
}

/// levada finds a dead write's files by listing, but Spark removes only those that have markers.
Result<void> WriteMarker(const TableCommit& commit, const FileJob& job) {
  const Storage& storage = commit.table->storage();
  const std::string directory = Join(MarkerDirectory(commit), job.stat.partition);
  const char* kind = job.stat.previous_time.empty() ? "CREATE" : "MERGE";
  if (job.is_log) kind = commit.table->layout.version == 6 ? "APPEND" : "CREATE";
  LEVADA_TRY(storage.MakeDirectory(directory, /*durable=*/false));
  return storage.Write(fmt::format("{}/{}.marker.{}", directory, job.stat.file, kind), "");
}

Result<void> WriteFile(const TableCommit& commit, FileJob& job, std::size_t task) {
  const Table& table = *commit.table;
  WriteStat& stat = job.stat;
  const std::string path = table.PathOf(stat.partition, stat.file);
  const Stamp stamp{commit.time, task, stat.partition, job.is_log ? stat.file_id : stat.file};
  const Output out = LEVADA_TRY(
      (IsStaged(job) ? table.storage().OpenToStage(job.staged, path) : table.storage().OpenToWrite(path))
          .While("writing {}", path));
  const Written written =
      LEVADA_TRY((job.is_log ? WriteLog(table, job.inputs.front(), out, stamp, commit.compression)
                             : WriteBase(table, job.inputs, out, stamp, commit.compression))
                     .While("writing {}", path));
  job.inputs.clear();
  stat.rows = written.rows;
  stat.bytes = written.bytes;
  return {};
}

std::vector<WriteStat> StatsOf(const TableCommit& commit) {
  std::vector<WriteStat> stats;
  stats.reserve(commit.files.size());
  for (const FileJob& job : commit.files) stats.push_back(job.stat);
  return stats;
}

Result<void> Draft(const TableCommit& commit) {
  const Table& table = *commit.table;
  CommitMetadata metadata{.operation = commit.operation, .files = StatsOf(commit), .extra = table.carried};
  metadata.extra["schema"] = table.AvroSchema();
  if (table.mark) table.mark->AddTo(metadata.extra);
  if (!table.layout.awaits_takeover()) metadata.extra[kLayoutKey] = EncodeLayout(table.layout);
  for (const GroupId id : commit.replaced) {
    const FileGroup& group = table.groups.at(id);
    metadata.replaced[group.partition].push_back(group.id);
  }
  return table.timeline.Draft(commit.time,
                              LEVADA_TRY(EncodeCommit(metadata, commit.action, table.layout.version)));
}

}  // namespace

Result<Written> WriteLog(const Table& table, const Layers& layers, const std::string& path, Stamp stamp,
                         Compression compression) {
  return WriteLog(table, layers, LEVADA_TRY(table.storage().OpenToWrite(path)), std::move(stamp),
                  compression);
}

Result<void> Stage(TableCommit& commit, std::size_t task, std::size_t tasks) {
  const Storage& storage = commit.table->storage();
  const std::string directory = MarkerDirectory(commit) + "/.staged";
  LEVADA_TRY(storage.MakeDirectory(directory, /*durable=*/false));
  for (std::size_t number = 0; number < commit.files.size(); ++number) {
    FileJob& job = commit.files[number];
    NameFile(commit, job);
    job.staged = Join(directory, RandomToken());
    LEVADA_TRY(WriteMarker(commit, job));
    LEVADA_TRY(WriteFile(commit, job, (number * tasks) + task));
  }
  for (const FileJob& job : commit.files) LEVADA_TRY(storage.Sync(job.staged));
  return {};
}

Result<void> Prepare(std::span<TableCommit> commits) {
  Tasks begins;
  for (TableCommit& commit : commits) begins.emplace_back([&] { return Begin(commit); });
  LEVADA_TRY(RunWaiting(begins));

  Tasks marks;
  Tasks writes;
  Tasks adoptions;
  Tasks syncs;
  Tasks drafts;
  for (TableCommit& commit : commits) {
    Table& table = *commit.table;
    std::set<std::string> paths;
    for (std::size_t task = 0; task < commit.files.size(); ++task) {
      FileJob& job = commit.files[task];
      if (table.partitions.insert(job.stat.partition).second) {
        marks.emplace_back([&] { return MakePartition(commit, job.stat.partition); });
      }
      const std::string path = table.PathOf(job.stat.partition, job.stat.file);
      paths.insert(Join(table.path(), job.stat.partition));
      if (IsStaged(job)) {
        adoptions.emplace_back([&, path] { return table.storage().Adopt(job.staged, path); });
        continue;
      }
      marks.emplace_back([&] { return WriteMarker(commit, job); });
      writes.emplace_back([&, task] { return WriteFile(commit, job, task); });
      paths.insert(path);
    }
    for (const std::string& path : paths)
      syncs.emplace_back([&, path] { return table.storage().Sync(path); });
    drafts.emplace_back([&] { return Draft(commit); });
  }
  LEVADA_TRY(RunWaiting(marks));
  LEVADA_TRY(RunBusy(writes));
  LEVADA_TRY(RunWaiting(adoptions));
  syncs.append_range(drafts);  // A draft counts for nothing until it is published or the journal names it.
  return RunWaiting(syncs);
}

Result<void> Publish(TableCommit& commit) {
  Table& table = *commit.table;
  LEVADA_TRY(table.timeline.Publish(commit.time, commit.action));
  for (const FileJob& job : commit.files) {
    Slice& slice = table.groups.at(job.group).SliceFrom(job.is_log ? job.stat.previous_time : commit.time);
    slice.Add(*FileName::Parse(job.stat.file), job.stat.bytes);
  }
  for (const GroupId id : commit.replaced) table.groups.at(id).replaced_at = commit.time;
  table.bytes_per_row = BytesPerRow(StatsOf(commit), table.bytes_per_row);
  LEVADA_TRY(table.SaveProperties());
  if (std::ranges::none_of(commit.files, IsStaged))
    return table.storage().RemoveTree(MarkerDirectory(commit));
  // An attempt that lost may still be writing there. The next owner removes what this misses.
  if (RevokeMarked(table)) std::ignore = table.storage().RemoveTree(MarkerDirectory(commit));
  return {};
}

}  // namespace levada::hudi
