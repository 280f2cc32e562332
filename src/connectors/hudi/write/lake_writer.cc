#include "connectors/hudi/write/lake_writer.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <ranges>

#include "base/log.h"
#include "connectors/hudi/write/shape.h"
#include "connectors/hudi/write/streamer_position.h"
#include "connectors/hudi/write/takeover.h"
#include "connectors/hudi/write/whole_images.h"

namespace levada::hudi {
namespace {

/// Refuses a table that cannot be written, before anything is added to it or read from the source. Gives the
/// layout for another writer's.
Result<std::optional<Layout>> Vet(const Storage& storage, const std::string& path, const Settings& settings) {
  const std::unique_ptr<Table> table = LEVADA_TRY(Table::Vet(storage, path, settings.terms));
  if (!table) return std::nullopt;
  Layout layout = LEVADA_TRY(LayoutForTakeover(*table, settings).While("taking over {}", path));
  if (settings.is_one_table) LEVADA_TRY(StartOf(*table, std::nullopt, settings));
  return layout;
}

}  // namespace

Result<std::unique_ptr<LakeWriter>> LakeWriter::Open(const Storage& storage, const Location& location,
                                                     const Settings& settings) {
  const std::string only = location.is_one_table() ? location.PathOf({}) : "";
  std::optional<Layout> layout = only.empty() ? std::nullopt : LEVADA_TRY(Vet(storage, only, settings));
  std::unique_ptr<LakeWriter> writer(new LakeWriter(
      storage, LEVADA_TRY(Lake::Open(storage, location.journal(), settings.terms)), location, settings));
  if (!only.empty()) LEVADA_TRY(writer->OpenTable(only, std::move(layout)));
  for (const auto& [path, table] : writer->lake_->tables()) writer->Track(*table);
  return writer;
}

Result<Table*> LakeWriter::OpenTable(const std::string& path, std::optional<Layout> layout) {
  Table* table = LEVADA_TRY(lake_->TableAt(path));
  if (layout && table->layout.awaits_takeover()) {
    log::Info("taking over {}, a table of version {}", path, layout->version);
    table->layout = *std::move(layout);
  }
  return table;
}

Result<std::optional<Checkpoint>> LakeWriter::Position() const {
  std::optional<Checkpoint> own = LEVADA_TRY(lake_->Position());
  if (!location_.is_one_table()) return own;
  return StartOf(*lake_->tables().at(location_.PathOf({})), std::move(own), settings_);
}

LakeWriter::Destination& LakeWriter::Track(Table& table) {
  Destination& destination = by_path_[table.path()];
  if (!destination.writer) {
    FollowChoices(table, settings_);
    destination.writer = std::make_unique<TableWriter>(table, settings_, lake_->Overwritten(table));
    writers_.push_back(destination.writer.get());
    if (table.fields && table.layout.mirrors && !table.layout.source_dropped) {
      mirrors_[table.layout.source] = destination.writer.get();
    }
  }
  return destination;
}

Result<LakeWriter::Destination*> LakeWriter::DestinationOf(const TableName& source) {
  Destination*& destination = by_source_[source];
  if (destination == nullptr) {
    const std::string path = location_.PathOf(source);
    std::optional<Layout> layout =
        by_path_.contains(path) ? std::nullopt : LEVADA_TRY(Vet(storage_, path, settings_));
    destination = &Track(*LEVADA_TRY(OpenTable(path, std::move(layout))));
  }
  // The rows of a dropped table stay only until another takes its place.
  if (destination->writer->table().layout.source_dropped) destination->writer->Truncate();
  return destination;
}

Result<void> LakeWriter::Play(const Script& script) {
  for (const Step& step : script.steps)
    LEVADA_TRY(std::visit([this](const auto& each) { return Do(each); }, step));
  return KeepWithinMemory(writers_, settings_);
}

Result<TableWriter*> LakeWriter::Expect(const Edits& shape) {
  TableWriter& writer = *LEVADA_TRY(DestinationOf(shape.source->name))->writer;
  writer.Spread();
  LEVADA_TRY(FitShape(writer, settings_, shape).While("writing {}", writer.table().path()));
  return &writer;
}

Result<void> LakeWriter::Do(const Edits& edits) {
  if (edits.are_cascades()) return cascades_.Add(edits);
  Destination& destination = *LEVADA_TRY(DestinationOf(edits.source->name));
  return Write(destination, edits).While("writing {}", destination.writer->table().path());
}

Result<void> LakeWriter::Write(Destination& destination, const Edits& edits) {
  TableWriter& writer = *destination.writer;
  if (destination.fitted_source != edits.source ||
      !destination.fitted_fields->Equals(*edits.images->schema())) {
    LEVADA_TRY(cascades_.Settle());
    LEVADA_TRY(FitShape(writer, settings_, edits));
    destination.fitted_source = edits.source;
    destination.fitted_fields = edits.images->schema();
    if (!edits.are_records) mirrors_[edits.source->name] = &writer;
  }
  LEVADA_TRY(cascades_.MakeWayFor(writer, edits));
  return writer.Apply(LEVADA_TRY(WholeImages(writer, edits)), edits.list);
}

Result<void> LakeWriter::Do(const Truncate& truncate) {
  LEVADA_TRY(cascades_.Settle());
  if (const auto mirror = mirrors_.find(truncate.table); mirror != mirrors_.end()) {
    mirror->second->Truncate();
    by_path_.at(mirror->second->table().path()).fitted_source = nullptr;
  }
  return {};
}

Result<void> LakeWriter::Do(const std::shared_ptr<const SchemaChange>& change) {
  LEVADA_TRY(cascades_.Settle());
  if (change->dropped) {
    Retire(change->table);
  } else if (change->before) {
    if (change->before->name != change->table) LEVADA_TRY(Rename(change->before->name, change->table));
    for (const auto& [name, mirror] : mirrors_) FollowParent(*mirror, *change);
  }
  if (!change->after) return {};

  Destination& destination = *LEVADA_TRY(DestinationOf(change->table));
  TableWriter& writer = *destination.writer;
  destination.fitted_source = nullptr;
  LEVADA_TRY(FitShape(writer, settings_, *change).While("reshaping {}", writer.table().path()));
  mirrors_[change->table] = &writer;
  return {};
}

Result<void> LakeWriter::Rename(const TableName& old_name, const TableName& name) {
  const auto old = mirrors_.find(old_name);
  if (old == mirrors_.end()) return {};
  TableWriter& old_writer = *old->second;
  TableWriter& writer = *LEVADA_TRY(DestinationOf(name))->writer;
  const Layout& layout = writer.table().layout;
  if (&writer != &old_writer && writer.table().fields && !layout.source_dropped && layout.source != name) {
    return Fail(ErrorKind::kConfig, "{} is now {}, and {} is taken", old_name, name, writer.table().path());
  }
  LEVADA_TRY(FollowRename(old_writer, writer, name).While("writing {}", writer.table().path()));
  if (&writer == &old_writer) mirrors_.erase(old);
  Retire(old_name);
  mirrors_[name] = &writer;
  return {};
}

void LakeWriter::Retire(const TableName& source) {
  const auto mirror = mirrors_.extract(source);
  if (!mirror) return;
  Table& table = mirror.mapped()->table();
  log::Info("{} is gone from the source, and {} keeps its rows", source, table.path());
  Layout layout = table.layout;
  layout.source_dropped = true;
  mirror.mapped()->Reshape(std::move(layout), table.fields);
  by_path_.at(table.path()).fitted_source = nullptr;
}

Result<void> LakeWriter::Commit(const Checkpoint& checkpoint) {
  LEVADA_TRY(cascades_.Settle());
  const auto start = std::chrono::steady_clock::now();
  const bool starts_afresh = checkpoint.source.empty() && checkpoint.splits.empty();
  std::vector<TableCommit> commits;
  for (auto& [path, destination] : by_path_) {
    Table& table = destination.writer->table();
    auto mark = MarkFor(table, checkpoint, settings_, RelativePath(path, location_.journal()));
    // HoodieStreamer looks for its checkpoint only in the table.
    if (location_.is_one_table() && table.fields && mark != table.mark) destination.writer->Touch();
    if (settings_.load == LoadSpan::kCommit || starts_afresh) lake_->Overwritten(table).clear();
    if (std::optional<TableCommit> commit = LEVADA_TRY(destination.writer->TakeCommit())) {
      table.mark = std::move(mark);
      commits.push_back(*std::move(commit));
    }
  }
  LEVADA_TRY(lake_->Commit(commits, WithActedOptions(checkpoint, settings_)));
  const auto took = std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
  for (const TableCommit& commit : commits) {
    const std::string& path = commit.table->path();
    log::Debug("committed {} to {} in {} ms", commit.time, path, took.count());
    LEVADA_TRY(by_path_.at(path).writer->AfterCommit().While("tending {}", path));
  }
  return {};
}

}  // namespace levada::hudi
