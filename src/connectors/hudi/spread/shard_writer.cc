#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <utility>

#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/spread/blocks.h"
#include "connectors/hudi/spread/tasks.h"
#include "connectors/hudi/write/table_writer.h"
#include "connectors/hudi/write/whole_images.h"

namespace levada::hudi {
namespace {

/// A split that is read again may have changed since the coordinator shaped the table.
Result<void> CheckFits(const Table& table, const arrow::Schema& incoming) {
  for (const auto& field : incoming.fields()) {
    const int at = FindField(table.fields->fields(), field->name());
    const TypePtr own = at < 0 ? nullptr : table.fields->field(at)->type();
    const TypePtr needed = own ? Wider(own, field->type()) : nullptr;
    if ((needed && needed->Equals(*own)) || table.layout.IsDropped(field->name())) continue;
    return Fail(ErrorKind::kFailed, "a split that was read again no longer fits the column '{}'",
                field->name())
        .Hint("run the job again");
  }
  return {};
}

class ShardWriter {
 public:
  ShardWriter(const TaskSite& site, const WriteTask& task) : site_(site), task_(task) {}

  Result<void> Add(const Block& block) {
    Target& target = *LEVADA_TRY(TargetAt(block.path));
    LEVADA_TRY(CheckFits(*target.table, *block.edits.images->schema()));
    LEVADA_TRY(target.writer->Apply(LEVADA_TRY(WholeImages(*target.writer, block.edits)), block.edits.list));
    target.rows += block.edits.list.size();
    return KeepWithinMemory(writers_, site_.settings);
  }

  Result<WriteReport> Finish() {
    WriteReport report;
    for (auto& [path, target] : targets_) {
      Staged& staged = report[path] = {.foreign_schema = target.table->foreign_schema, .rows = target.rows};
      std::optional<TableCommit> commit = LEVADA_TRY(target.writer->TakeCommit());
      if (!commit) continue;
      commit->time = site_.brief.time;
      LEVADA_TRY(Stage(*commit, task_.shard, site_.brief.writers));
      for (FileJob& job : commit->files) staged.files.emplace_back(job.stat, job.is_log, job.staged);
    }
    return report;
  }

 private:
  struct Target {
    std::unique_ptr<Table> table;
    std::set<std::string> overwritten;
    std::unique_ptr<TableWriter> writer;
    std::uint64_t rows = 0;
  };

  Result<Target*> TargetAt(const std::string& path) {
    Target& target = targets_[path];
    if (target.writer) return &target;
    target.table = LEVADA_TRY(site_.brief.Open(site_.storage, path));
    // Else, on a disk that only this machine has, the files would seem to be written.
    if (!target.table->fields ||
        (IsLocal(path) && !LEVADA_TRY(site_.storage.Exists(target.table->MetaPath(kOwnDirectory))))) {
      return Fail(ErrorKind::kConfig, "this machine does not have the table that the driver has")
          .Hint("put it in S3 or HDFS, or on a disk that all machines mount at the same path");
    }
    if (const auto groups = task_.groups.find(path); groups != task_.groups.end()) {
      for (const FileGroup& group : groups->second)
        target.table->groups[target.table->AddGroup(group.partition, group.id)] = group;
    }
    target.overwritten = site_.brief.tables.at(path).overwritten;
    target.writer = std::make_unique<TableWriter>(*target.table, site_.settings, target.overwritten);
    writers_.push_back(target.writer.get());
    return &target;
  }

  const TaskSite& site_;
  const WriteTask& task_;
  std::map<std::string, Target> targets_;
  std::vector<TableWriter*> writers_;
};

}  // namespace

Result<WriteReport> WriteShard(const TaskSite& site, const WriteTask& task, const BlockInlet& receive) {
  ShardWriter writer(site, task);
  while (std::optional<std::string> bytes = LEVADA_TRY(receive())) {
    const Block block = LEVADA_TRY(Block::Decode(*std::move(bytes)));
    LEVADA_TRY(writer.Add(block).While("writing {}", block.path));
  }
  return writer.Finish();
}

}  // namespace levada::hudi
