#include "connectors/hudi/spread/foreman.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "connectors/hudi/format/avro_schema.h"
#include "connectors/hudi/spread/addressing.h"
#include "connectors/hudi/spread/tasks.h"

namespace levada::hudi {
namespace {

/// About how much of a group is its keys, which is all that routing handles of it.
constexpr double kKeysPerByte = 0.25;

std::string PlaceOf(const Layout& layout, const FileGroup& group) {
  return layout.global ? "" : group.partition;
}

double BytesOf(const FileGroup& group) { return static_cast<double>(group.slices.back().bytes()); }

/// Less the slices that only the past needs.
FileGroup Present(FileGroup group) {
  const auto has_base = [](const Slice& slice) { return !slice.base_file.empty(); };
  const auto present = std::ranges::find_last_if(group.slices, has_base);
  if (!present.empty()) group.slices.erase(group.slices.begin(), present.begin());
  return group;
}

Result<void> CheckAddressing(const Table& table, const DealtShape& shape) {
  if (shape.addressing == Addressing::Signature(table.layout, table.fields, *shape.fields)) return {};
  return Fail(ErrorKind::kConfig,
              "the key or the partition of {} has other columns or types in one split than in another",
              table.path())
      .Hint("give the source a schema, or cast those columns with a transform; or use `levada run`");
}

}  // namespace

std::string Foreman::Describe() {
  for (const auto& [path, table] : lake_.lake().tables()) {
    TableBrief& brief = brief_.tables[path];
    brief.layout = table->layout;
    brief.fields = table->fields;
    brief.foreign_schema = table->foreign_schema;
    brief.bytes_per_row = table->bytes_per_row;
    brief.overwritten = lake_.lake().Overwritten(*table);
  }
  return Encode(brief_);
}

Result<void> Foreman::Admit(std::string_view report, double scale, DealReport& total) {
  for (auto& [path, dealt] : LEVADA_TRY(Decode<DealReport>(report))) {
    Dealt& sum = total[path];
    for (DealtShape& shape : dealt.shapes) {
      const BatchPtr none = LEVADA_TRY_ARROW(arrow::RecordBatch::MakeEmpty(shape.fields));
      writers_[path] = LEVADA_TRY(lake_.Expect({shape.source, shape.are_records, none}));
      sum.shapes.push_back(std::move(shape));
    }
    for (const auto& [place, bytes] : dealt.bytes) sum.bytes[place] += bytes * scale;
    sum.displaced.merge(dealt.displaced);
    sum.rows += dealt.rows;
  }
  return {};
}

bool Foreman::NeedsKeys(const TableWriter& writer) const {
  return writer.table().layout.buckets == 0 && !writer.appends() && !settings_.combines_inserts();
}

std::vector<const FileGroup*> Foreman::GroupsFor(const std::string& path, const Dealt& dealt) const {
  TableWriter& writer = *writers_.at(path);
  const Table& table = writer.table();
  std::vector<const FileGroup*> groups;
  if (table.layout.buckets == 0 && !NeedsKeys(writer)) return groups;
  for (const GroupId id : writer.Groups()) {
    const FileGroup& group = table.groups.at(id);
    if (dealt.bytes.contains(PlaceOf(table.layout, group))) groups.push_back(&group);
  }
  return groups;
}

/// Two tasks for each slot even the work out, but each task writes files of its own.
double Foreman::ShareOf(double total, std::size_t slots, std::size_t most) const {
  const double least = static_cast<double>(settings_.file_bytes) / 8;
  return std::min(std::max(total / static_cast<double>(2 * slots), least), static_cast<double>(most));
}

Result<Division> Foreman::Divide(std::span<const Sample> samples, std::size_t slots) {
  DealReport expected;
  for (const Sample& sample : samples) LEVADA_TRY(Admit(sample.report, sample.scale, expected));

  struct Load {
    double bytes = 0;
    std::int64_t buckets = 0;
    Lane* lane = nullptr;
  };
  std::vector<Load> loads;
  double total = 0;
  for (auto& [path, dealt] : expected) {
    const Layout& layout = writers_.at(path)->table().layout;
    for (const FileGroup* group : GroupsFor(path, dealt))
      dealt.bytes[PlaceOf(layout, *group)] += BytesOf(*group) * (layout.buckets == 0 ? kKeysPerByte : 1);
    for (const auto& [place, bytes] : dealt.bytes) {
      loads.emplace_back(bytes, layout.buckets, &brief_.tables[path].lanes[place]);
      total += bytes;
    }
  }

  // A writer spills what passes its memory, and its keys take some of that too.
  const double share = ShareOf(total, slots, settings_.pending_bytes() * 2 / 3);
  std::ranges::stable_sort(loads, std::greater(), &Load::bytes);
  std::uint32_t shards = 0;
  double room = 0;  // In the last shard.
  for (const Load& load : loads) {
    if (load.bytes > room || shards == 0) {
      auto count = static_cast<std::uint32_t>(std::max(std::ceil(load.bytes / share), 1.0));
      if (load.buckets != 0) count = std::min(count, static_cast<std::uint32_t>(load.buckets));
      *load.lane = {shards, count};
      shards += count;
      room = count == 1 ? share - load.bytes : 0;
    } else {
      *load.lane = {shards - 1, 1};
      room -= load.bytes;
    }
  }
  // Samples that hold no row say nothing of the rest.
  brief_.shards = shards == 0 ? static_cast<std::uint32_t>(slots) : shards;
  return Division{Describe(), brief_.shards};
}

/// A bucket's group goes to the shard of its rows. The others go to further tasks.
std::vector<WriteTask> Foreman::ShareGroups(const DealReport& dealt, std::size_t slots) {
  std::vector<WriteTask> tasks(brief_.shards);
  std::vector<std::pair<const std::string*, const FileGroup*>> looked_up;
  double total = 0;
  for (const auto& [path, rows] : dealt) {
    const Layout& layout = writers_.at(path)->table().layout;
    for (const FileGroup* group : GroupsFor(path, rows)) {
      if (layout.buckets == 0) {
        looked_up.emplace_back(&path, group);
        total += BytesOf(*group);
      } else if (const std::optional<std::uint32_t> bucket = BucketOfFileId(group->id)) {
        const Lane lane = brief_.LaneOf(path, PlaceOf(layout, *group));
        tasks[ShardOfBucket(lane, *bucket)].groups[path].push_back(Present(*group));
      }
    }
  }
  const double share = ShareOf(total, slots, settings_.file_bytes);
  double room = 0;
  for (const auto& [path, group] : looked_up) {
    if (room <= 0) {
      tasks.emplace_back();
      room = share;
    }
    tasks.back().groups[*path].push_back(Present(*group));
    brief_.tables[*path].is_looked_up = true;
    room -= BytesOf(*group);
  }
  for (std::uint32_t shard = 0; shard < tasks.size(); ++shard) tasks[shard].shard = shard;
  return tasks;
}

Result<Assignments> Foreman::Assign(std::span<const std::string> reports, bool may_overlap,
                                    std::size_t slots) {
  DealReport dealt;
  for (const std::string& report : reports) LEVADA_TRY(Admit(report, 1, dealt));

  Assignments work;
  if (!may_overlap) dealt_rows_ = 0;
  for (const auto& [path, rows] : dealt) {
    TableWriter& writer = *writers_.at(path);
    if (may_overlap && (writer.appends() || settings_.combines_inserts())) {
      return Fail(ErrorKind::kConfig,
                  "{} only adds rows, and would get those that change during the copy twice", path)
          .Hint("give a `key` and use operation=upsert, or use `levada run`");
    }
    for (const DealtShape& shape : rows.shapes) {
      LEVADA_TRY(CheckAddressing(writer.table(), shape));
      if (writer.table().layout.key.empty()) work.unkeyed.insert(shape.source->name);
    }
    if (rows.rows > 0 || !rows.displaced.empty()) writer.Displace(rows.displaced);
    if (dealt_rows_) *dealt_rows_ += rows.rows;
  }

  const std::vector<WriteTask> tasks = ShareGroups(dealt, slots);
  for (const WriteTask& task : tasks) work.writes.push_back(Encode(task));
  work.lookups.assign_range(work.writes | std::views::drop(brief_.shards));
  brief_.writers = static_cast<std::uint32_t>(tasks.size());
  brief_.time = lake_.lake().ReserveTime();
  work.brief = Describe();
  return work;
}

Result<void> Foreman::Gather(std::span<const std::string> reports) {
  std::map<std::tuple<std::string, std::string, std::string>, GroupId> groups;
  for (const auto& [path, writer] : writers_) {
    for (const auto& [id, group] : writer->table().groups) groups[{path, group.partition, group.id}] = id;
  }
  std::uint64_t rows = 0;
  for (const std::string& report : reports) {
    for (auto& [path, staged] : LEVADA_TRY(Decode<WriteReport>(report))) {
      TableWriter& writer = *writers_.at(path);
      Table& table = writer.table();
      if (table.foreign_schema)
        table.foreign_schema = AdmittingBoth(table.foreign_schema, staged.foreign_schema);
      for (StagedFile& file : staged.files) {
        GroupId& group = groups[{path, file.stat.partition, file.stat.file_id}];
        if (group == 0) group = table.AddGroup(file.stat.partition, file.stat.file_id);
        writer.Adopt({.group = group, .is_log = file.is_log, .stat = file.stat, .staged = file.staged});
      }
      rows += staged.rows;
    }
  }
  if (rows == dealt_rows_.value_or(rows)) return {};
  return Fail(ErrorKind::kFailed, "{} rows were read, but {} reached the writers, so nothing is committed",
              *dealt_rows_, rows)
      .Hint(
          "a task that runs again must give its rows the same keys and partitions; draw neither by chance or "
          "clock");
}

}  // namespace levada::hudi
