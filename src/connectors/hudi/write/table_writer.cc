#include "connectors/hudi/write/table_writer.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/log.h"
#include "connectors/hudi/format/avro_schema.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/table/archiver.h"
#include "connectors/hudi/table/compactor.h"

namespace levada::hudi {
namespace {

/// Stands in the overwritten partitions for the whole table. No partition has this path.
const std::string kWholeTable = "/";

constexpr std::size_t kRowsAhead = 16;

/// Spills the largest of the writers' parts until they all fit in `budget`.
Result<void> SpillDownTo(std::size_t budget, auto parts) {
  std::size_t total = 0;
  for (auto& part : parts) total += part.bytes();
  while (total > budget) {
    auto& largest = *std::ranges::max_element(parts, {}, [](auto& part) { return part.bytes(); });
    total -= largest.bytes();
    LEVADA_TRY(largest.Spill());
  }
  return {};
}

bool Appends(const Settings& settings) { return settings.inserts() && !settings.combine_inserts; }

}  // namespace

TableWriter::TableWriter(Table& table, const Settings& settings, std::set<std::string>& overwritten)
    : table_(table),
      settings_(settings),
      overwritten_(overwritten),
      pending_(table, Appends(settings)),
      placement_(table, pending_, settings),
      finder_(table, placement_, rule_, settings),
      made_key_prefix_(NewFileId(std::nullopt)) {
  ResetIndex();
}

bool TableWriter::appends() const {
  return Appends(settings_) || (table_.layout.key.empty() && !table_.layout.mirrors);
}

Result<void> TableWriter::Stage(const BatchPtr& images, const RowKeys& keys) {
  if (pending_.bytes() > settings_.pending_bytes()) LEVADA_TRY(pending_.Spill());
  if (index().bytes() > settings_.index_bytes()) LEVADA_TRY(index().Spill());
  if (fresh_ && fresh_->bytes() > settings_.index_bytes() / 2) LEVADA_TRY(fresh_->Spill());
  if (table_.foreign_schema) table_.foreign_schema = LEVADA_TRY(Admitting(table_.foreign_schema, *images));
  has_gaps_.clear();
  for (int column = 0; column < images->num_columns() && rule_.gaps != Gaps::kNone && !rule_.fills_logs;
       ++column) {
    const std::vector<bool> gaps = rule_.GapsIn(*images->column(column));
    has_gaps_.resize(images->num_rows());
    for (std::size_t row = 0; row < gaps.size(); ++row) has_gaps_[row] = has_gaps_[row] || gaps[row];
  }
  row_bytes_ = table_.bytes_per_row;
  if (row_bytes_ == 0)
    row_bytes_ = static_cast<double>(BytesOf(*images)) / static_cast<double>(images->num_rows());
  return pending_.Stage(keys.WithTimeColumns(images));
}

Result<void> TableWriter::PutBack(const BatchPtr& rows) {
  const Layout& layout = table_.layout;
  const RowKeys keys(layout, *rows);
  LEVADA_TRY(Stage(rows, keys));
  const RowMerits merits(rule_, *rows);
  for (Row row{keys, merits}; row.image < rows->num_rows(); ++row.image) {
    if (layout.mirrors && layout.key.empty()) {
      LEVADA_TRY(ApplyKeyless(Op::kRead, row));
      continue;
    }
    LEVADA_TRY(FindPartition(row));
    LEVADA_TRY(FindKey(row));
    merits.RankOf(row.image, row.whereabouts.rank);
    if (appends()) {
      Insert(row);
    } else {
      LEVADA_TRY(Upsert(row));
    }
  }
  return {};
}

Result<void> TableWriter::Apply(const BatchPtr& images, std::span<const Edit> edits) {
  Displace(std::set<std::string>());
  const Layout& layout = table_.layout;
  const RowKeys keys(layout, *images);
  LEVADA_TRY(Stage(images, keys));
  const RowMerits merits(rule_, *images);
  Row row{keys, merits};
  if (!layout.mirrors) return ApplyRecords(row, edits);
  for (const Edit& edit : edits) {
    row.image = edit.image;
    LEVADA_TRY(layout.key.empty() ? ApplyKeyless(edit.op, row) : ApplyChange(edit.op, row));
  }
  return {};
}

/// Takes a few rows at a time, so that their slots in the index come from memory side by side.
Result<void> TableWriter::ApplyRecords(const Row& blank, std::span<const Edit> edits) {
  std::vector<Row> rows(std::min(edits.size(), kRowsAhead), blank);
  for (const auto some : edits | std::views::chunk(kRowsAhead)) {
    for (auto&& [row, edit] : std::views::zip(rows, some)) {
      row.image = edit.last_image();
      LEVADA_TRY(FindPartition(row));
      if (settings_.operation != Operation::kDeletePartition) LEVADA_TRY(FindKey(row));
      finder_.Prefetch(row.key, row.partition);
    }
    for (auto&& [row, edit] : std::views::zip(rows, some)) LEVADA_TRY(ApplyRecord(edit.op, row));
  }
  return {};
}

void TableWriter::Displace(Partition& partition) {
  const bool goes =
      settings_.operation == Operation::kDeletePartition
          ? !partition.groups.empty()
          : settings_.operation == Operation::kOverwrite && overwritten_.insert(partition.path).second;
  if (goes) placement_.Clear(partition);
}

void TableWriter::Displace(const std::set<std::string>& partitions) {
  if (settings_.operation == Operation::kOverwriteTable && overwritten_.insert(kWholeTable).second)
    Truncate();
  for (const std::string& path : partitions) Displace(placement_.PartitionAt(path));
}

Result<void> TableWriter::ApplyRecord(Op op, Row& row) {
  Displace(*row.partition);
  if (settings_.operation == Operation::kDeletePartition) return {};
  const bool deletes = settings_.operation == Operation::kDelete || op == Op::kDelete;
  if (appends()) {
    if (deletes)
      return Fail(ErrorKind::kBadData, "the source deleted a row, and records are only being added")
          .Hint("give a `key`, and use operation=upsert");
    // Readers would merge a log's rows with those of the same key.
    placement_.Changes(Insert(row)).needs_base = true;
    return {};
  }
  if (deletes && (rule_.ordering.empty() || row.merits.Unranked(row.image) != nullptr)) {
    row.whereabouts.rank.fill('\xFF');
  } else if (const std::string fault = TakeRank(rule_, row.merits, row.image, row.whereabouts.rank);
             !fault.empty()) {
    return Fail(ErrorKind::kBadData, "a record cannot be ordered: {}", fault);
  }
  return deletes || row.merits.IsDeletion(row.image) ? Delete(row) : Upsert(row);
}

Result<void> TableWriter::ApplyChange(Op op, Row& row) {
  if (op == Op::kUpdate) {
    const bool has_old_key = row.keys.Key(row.image, row.key);
    std::string new_key;
    row.keys.Key(row.image + 1, new_key);
    if (has_old_key && row.key != new_key) LEVADA_TRY(Delete(row));
    ++row.image;
  }
  LEVADA_TRY(FindKey(row));
  if (op == Op::kDelete) return Delete(row);
  LEVADA_TRY(FindPartition(row));
  return Upsert(row);
}

/// Equal rows are numbered from 0, and the last is the one that a deletion takes.
Result<void> TableWriter::ApplyKeyless(Op op, Row& row) {
  if (op == Op::kUpdate || op == Op::kDelete) {
    const std::uint64_t count = LEVADA_TRY(CountEqualRows(row));
    if (count > 0) {
      row.key += std::to_string(count - 1);
      LEVADA_TRY(Delete(row));
    } else if (!std::exchange(has_missed_row_, true)) {
      // That is as it should be if the stream began after the row did.
      log::Warn(
          "{} has no key, and no row equal to one that its source changed or deleted; unless that row is "
          "older than the pipeline, set `key`, since the source does not send whole rows",
          table_.path());
    }
    if (op == Op::kDelete) return {};
    ++row.image;
  }
  const std::uint64_t count = LEVADA_TRY(CountEqualRows(row));
  row.key += std::to_string(count);
  LEVADA_TRY(FindPartition(row));
  return Upsert(row);
}

/// Leaves the key as far as the number.
Result<std::uint64_t> TableWriter::CountEqualRows(Row& row) {
  LEVADA_TRY(FindKey(row));
  row.key += '-';
  std::uint64_t least = 0;
  std::uint64_t most = UINT64_MAX;
  while (least < most) {
    const std::uint64_t number = most == UINT64_MAX ? 2 * least : least + ((most - least) / 2);
    if (LEVADA_TRY(GroupOf(row.key + std::to_string(number)))) {
      least = number + 1;
    } else {
      most = number;
    }
  }
  return least;
}

Result<void> TableWriter::FindPartition(Row& row) {
  LEVADA_TRY(row.keys.Partition(row.image, partition_path_));
  if (row.partition == nullptr || row.partition->path != partition_path_) {
    row.partition = &placement_.PartitionAt(partition_path_);
  }
  return {};
}

Result<void> TableWriter::FindKey(Row& row) {
  if (table_.layout.key.empty() && !table_.layout.mirrors) {
    row.key = fmt::format("{}-{}", made_key_prefix_, made_keys_++);
    return {};
  }
  if (row.keys.Key(row.image, row.key)) return {};
  return Fail(ErrorKind::kBadData, "a row has no '{}' for a key", fmt::join(table_.layout.key, "' or '"));
}

Result<std::optional<GroupId>> TableWriter::GroupOf(std::string_view key) {
  const Stored stored = LEVADA_TRY(finder_.Look(key, nullptr));
  return stored.is_live() ? std::optional(stored.target->id) : std::nullopt;
}

Result<bool> TableWriter::Yields(const Row& row, const Stored& stored, bool deletes) {
  const bool is_late = IsBelow(row.whereabouts.rank, stored.whereabouts.rank);
  const bool is_duplicate = settings_.drop_duplicates && !deletes;
  if (!is_late && !is_duplicate) return false;
  const bool is_fresh = fresh_ && LEVADA_TRY(fresh_->Find(stored.hash));
  if (is_duplicate) return !is_fresh || !IsBelow(stored.whereabouts.rank, row.whereabouts.rank);
  // A late partial record still fills what the row lacks.
  return rule_.is_ordered ? deletes || rule_.gaps != Gaps::kNulls : is_fresh;
}

/// Whether readers would merge the row wrongly, if a log held it.
bool TableWriter::MisleadsReaders(const Row& row, const Stored& stored) const {
  const bool is_late = rule_.orders_logs && IsBelow(row.whereabouts.rank, stored.whereabouts.rank);
  // Hudi 0.15 keeps the first of two changes at one place in a binlog.
  if (rule_.is_sequence && table_.layout.version == 6 && row.whereabouts.rank == stored.whereabouts.rank)
    return true;
  // They would prefer the deleted row, or fill this one from it.
  if (!stored.is_live()) return is_late || rule_.gaps != Gaps::kNone;
  // They would prefer an earlier log's record, or pass over it and fill this one from the base file.
  if (!(is_late && !rule_.is_ordered) && (has_gaps_.empty() || !has_gaps_[row.image])) return false;
  const std::vector<Slice>& slices = table_.groups.at(stored.target->id).slices;
  return !slices.empty() && !slices.back().logs.empty();
}

Result<void> TableWriter::Upsert(Row& row) {
  Stored stored = LEVADA_TRY(finder_.Look(row.key, row.partition));
  if (stored.is_live() && LEVADA_TRY(Yields(row, stored, /*deletes=*/false))) return {};
  if (finder_.has_twins()) LEVADA_TRY(RemoveTwins(row, stored.hash));

  const bool stays = stored.target != nullptr && stored.target->partition == row.partition;
  Target* target = stored.target;
  if (stays && (stored.is_live() || stored.whereabouts.deleted_from == target->base)) {
    // A deleted key returns to the base file that still has it, since that is where Spark would find it.
    Pending::Group& changes = placement_.Changes(*target);
    changes.Add(row.key, row.image, /*is_deletion=*/false);
    ++(stored.is_live() ? changes.counts.updates : changes.counts.inserts);
    if (MisleadsReaders(row, stored)) changes.needs_base = true;
    if (stored.is_live() && rule_.is_ordered && IsBelow(row.whereabouts.rank, stored.whereabouts.rank))
      return {};
  } else {
    if (stored.is_live()) Remove(row, *stored.target);
    target = &Insert(row);
  }
  row.whereabouts.group = target->id;
  index().Put(stored.hash, row.whereabouts);
  if (fresh_) fresh_->Put(stored.hash, {});
  return {};
}

Result<void> TableWriter::Delete(const Row& row) {
  Stored stored = LEVADA_TRY(finder_.Look(row.key, row.partition));
  if (!stored.is_live() || LEVADA_TRY(Yields(row, stored, /*deletes=*/true))) return {};
  if (finder_.has_twins()) LEVADA_TRY(RemoveTwins(row, stored.hash));
  Remove(row, *stored.target);
  stored.whereabouts.deleted_from = stored.target->base;
  index().Put(stored.hash, stored.whereabouts);
  return {};
}

void TableWriter::Remove(const Row& row, Target& target) {
  Pending::Group& changes = placement_.Changes(target);
  changes.Add(row.key, row.image, /*is_deletion=*/true);
  ++changes.counts.deletes;
}

Result<void> TableWriter::RemoveTwins(const Row& row, KeyHash hash) {
  for (Target* twin : LEVADA_TRY(finder_.TakeTwins(hash))) Remove(row, *twin);
  return {};
}

TableWriter::Target& TableWriter::Insert(const Row& row) {
  Target& target = table_.layout.buckets == 0
                       ? placement_.ForInsert(*row.partition, row_bytes_)
                       : placement_.ForBucket(*row.partition, row.keys.Bucket(row.image));
  Pending::Group& changes = placement_.Changes(target);
  changes.Add(row.key, row.image, /*is_deletion=*/false);
  ++changes.counts.inserts;
  return target;
}

void TableWriter::ResetIndex() {
  rule_ = MergeRule::Of(table_.layout, table_.fields);
  finder_.Reset();
  ResetFresh();
}

void TableWriter::ResetFresh() {
  fresh_.reset();
  if (!rule_.ordering.empty() && (!rule_.is_ordered || settings_.drop_duplicates)) {
    fresh_.emplace(0, settings_.spill_directory);
  }
}

void TableWriter::Truncate() {
  for (auto& [path, partition] : placement_.partitions()) placement_.Clear(partition);
  ResetIndex();
}

void TableWriter::Reshape(Layout layout, FieldsPtr fields) {
  const bool same_fields = table_.fields && table_.fields->Equals(*fields);
  if (same_fields && layout == table_.layout) return;
  table_.layout = std::move(layout);
  if (!same_fields) table_.fields = std::move(fields);
  must_commit_ = true;
  if (!has_groups()) ResetIndex();
}

bool TableWriter::has_groups() {
  return std::ranges::any_of(placement_.partitions(),
                             [](const auto& entry) { return !entry.second.groups.empty(); });
}

std::vector<GroupId> TableWriter::Groups() {
  std::vector<GroupId> groups;
  for (const auto& [path, partition] : placement_.partitions()) groups.append_range(partition.groups);
  return groups;
}

Result<std::vector<Layers>> TableWriter::AllLayers() {
  std::vector<Layers> all;
  for (const GroupId id : Groups()) all.push_back(LEVADA_TRY(pending_.LayersOf(id)));
  return all;
}

Result<std::optional<TableCommit>> TableWriter::TakeCommit() {
  if (!std::exchange(must_commit_, false) && pending_.empty() && adopted_.empty() &&
      placement_.cleared().empty())
    return std::nullopt;
  constexpr std::array kOperations = {"UPSERT", "INSERT", "BULK_INSERT", "DELETE",
                                      "UPSERT", "UPSERT", "DELETE"};
  TableCommit commit{
      .table = &table_,
      .action = table_.layout.type == TableType::kCopyOnWrite ? Action::kCommit : Action::kDeltaCommit,
      .operation = kOperations[static_cast<std::size_t>(settings_.operation)],
      .compression = settings_.compression,
      .files = LEVADA_TRY(pending_.TakeJobs()),
      .replaced = placement_.cleared()};
  commit.files.append_range(std::exchange(adopted_, {}));
  if (!commit.replaced.empty()) {
    commit.action = Action::kReplaceCommit;
    commit.operation =
        settings_.operation == Operation::kOverwrite ? "INSERT_OVERWRITE" : "INSERT_OVERWRITE_TABLE";
    if (settings_.operation == Operation::kDeletePartition) commit.operation = "DELETE_PARTITION";
  }
  return commit;
}

Result<void> TableWriter::AfterCommit() {
  LEVADA_TRY(pending_.RemoveSpills());
  if (settings_.compact_after > 0)
    LEVADA_TRY(Compact(table_, settings_.compact_after, settings_.compression));
  const std::vector<GroupId> joined =
      is_spread_ ? std::vector<GroupId>()
                 : LEVADA_TRY(Cluster(table_, settings_.file_bytes, settings_.compression));
  LEVADA_TRY(Clean(table_, settings_.retention));
  LEVADA_TRY(Archive(table_, settings_.retention));
  placement_.Refresh();
  ResetFresh();
  if (settings_.combines_inserts()) {
    ResetIndex();
    return {};
  }
  for (const GroupId id : joined) LEVADA_TRY(finder_.Learn(*placement_.Find(id)));
  return {};
}

Result<void> KeepWithinMemory(std::span<TableWriter* const> writers, const Settings& settings) {
  const auto each = [&](auto part) {
    return writers |
           std::views::transform([part](TableWriter* writer) -> auto& { return std::invoke(part, *writer); });
  };
  LEVADA_TRY(SpillDownTo(settings.pending_bytes(), each(&TableWriter::pending)));
  return SpillDownTo(settings.index_bytes(), each(&TableWriter::index));
}

}  // namespace levada::hudi
