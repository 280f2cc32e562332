#include "connectors/hudi/table/merge.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/log.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/format/log_file.h"
#include "connectors/hudi/table/key_table.h"
#include "connectors/hudi/table/replay.h"

namespace levada::hudi {
namespace {

/// Of logs as they lie on disk. More are replayed in several passes, each for a share of the keys.
constexpr std::uint64_t kLogBytesPerPass = 64 << 20;

/// Takes layers from the newest to the oldest.
class Merger {
 public:
  Merger(const RowsVisitor& keep, const RowsVisitor& drop) : keep_(keep), drop_(drop) {}

  /// Rows that hide older ones of their keys.
  Result<void> Overlay(const Rows& rows) {
    std::vector<bool> kept(rows.size());
    std::vector<bool> dropped(rows.size());
    for (std::size_t row = rows.size(); row-- > 0;) {
      if (!seen_.Insert(KeyHash::Of(rows.keys->GetView(row))).second) continue;
      (!rows.deleted.empty() && rows.deleted[row] ? dropped : kept)[row] = true;
    }
    if (drop_ && !rows.deleted.empty()) LEVADA_TRY(drop_(LEVADA_TRY(Rows{rows.keys}.Filter(dropped))));
    return rows.values ? Keep(LEVADA_TRY(rows.Filter(kept))) : Result<void>();
  }

  /// Rows that hide none, not even each other.
  Result<void> Underlay(const Rows& rows) const {
    if (seen_.empty()) return Keep(rows);
    std::vector<bool> kept(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      kept[row] = seen_.Find(KeyHash::Of(rows.keys->GetView(row))) == nullptr;
    }
    return Keep(LEVADA_TRY(rows.Filter(kept)));
  }

 private:
  Result<void> Keep(const Rows& rows) const { return rows.size() == 0 ? Result<void>() : keep_(rows); }

  const RowsVisitor& keep_;
  const RowsVisitor& drop_;
  KeyTable seen_;
};

/// For a log of levada's that holds a key once, so that the order within it does not matter.
Result<void> ReadOwnLog(const Storage& storage, const std::string& path, const Projection& projection,
                        const Visible& visible, const RowsVisitor& visit) {
  const auto file = LEVADA_TRY(storage.OpenToRead(path));
  const std::vector<LogBlock> blocks = LEVADA_TRY(ListBlocks(*file));
  for (const LogBlock& block : blocks) {
    if (block.type != BlockType::kBroken && block.time != blocks.front().time) {
      return Fail(ErrorKind::kConfig, "another writer has appended to {}", path)
          .Hint("have that writer compact the table");
    }
    if (visible && (block.time.empty() || !visible(block.time))) break;
    LEVADA_TRY(ReadBlock(*file, block, projection, {}, [&](const LogRows& some) {
                 return visit(some.rows);
               }).While("merging {}", path));
  }
  return {};
}

Result<void> ReadBase(const Storage& storage, const Layers& layers, const Projection& projection,
                      const RowsVisitor& visit) {
  if (layers.base_path.empty()) return {};
  return ReadParquet(LEVADA_TRY(storage.OpenToRead(layers.base_path)), projection, visit)
      .While("merging {}", layers.base_path);
}

/// Gives `replay` the blocks that Hudi's readers would take from the logs, in their order.
Result<void> AddLogs(const Storage& storage, const std::vector<std::string>& paths, const Visible& visible,
                     Replay& replay) {
  std::vector<std::vector<LogBlock>> blocks;
  std::set<std::string> undone;
  for (const std::string& path : paths) {
    blocks.push_back(LEVADA_TRY(ListBlocks(*LEVADA_TRY(storage.OpenToRead(path)))));
    for (const LogBlock& block : blocks.back()) {
      if (block.type == BlockType::kCommand) undone.insert(block.undone);
    }
  }
  for (const auto& [path, of_path] : std::views::zip(paths, blocks)) {
    const auto file = LEVADA_TRY(storage.OpenToRead(path));
    const std::optional<FileName> name = FileName::Parse(path.substr(path.rfind('/') + 1));
    for (const LogBlock& block : of_path) {
      const bool is_dead =
          undone.contains(block.time) || (visible && (block.time.empty() || !visible(block.time)));
      if (is_dead || block.type == BlockType::kCommand || block.is_digest) continue;
      if (block.type == BlockType::kBroken && name && !name->is_own_log()) {
        // A task that Spark tried again leaves one.
        log::Warn("passing over the broken block at byte {} of {}, as Hudi does", block.offset, path);
        continue;
      }
      LEVADA_TRY(ReadBlock(*file, block, replay.projection(), replay.rule(), [&](const LogRows& some) {
                   return replay.Add(some);
                 }).While("merging {}", path));
    }
  }
  return {};
}

/// What Hudi's readers make of the base file and the logs.
Result<void> ReplayCommitted(const Storage& storage, const Layers& layers, const Projection& projection,
                             Replay::Share share, const RowsVisitor& keep, const RowsVisitor& drop) {
  Replay replay(*layers.rule, projection, share, /*is_committed=*/true);
  LEVADA_TRY(AddLogs(storage, layers.log_paths, layers.visible, replay));
  LEVADA_TRY(replay.Fold());
  LEVADA_TRY(
      ReadBase(storage, layers, projection, [&](const Rows& rows) { return replay.Over(rows, keep); }));
  return replay.Finish(keep, drop);
}

/// The same, with the spilled and pending rows merged over it.
Result<void> ReplayAll(const Storage& storage, const Layers& layers, const Projection& projection,
                       Replay::Share share, const RowsVisitor& keep, const RowsVisitor& drop) {
  Replay replay(*layers.rule, {projection.fields}, share, /*is_committed=*/false);
  LEVADA_TRY(AddLogs(storage, layers.spill_paths, nullptr, replay));
  for (Rows rows : layers.pending) {
    rows.values = LEVADA_TRY(Conform(rows.values, projection.fields));
    LEVADA_TRY(replay.Add({std::move(rows)}));
  }
  LEVADA_TRY(replay.Fold());
  LEVADA_TRY(ReplayCommitted(
      storage, layers, projection, share, [&](const Rows& rows) { return replay.Over(rows, keep); },
      nullptr));
  return replay.Finish(keep, drop);
}

/// For layers that have a rule. Takes the uncommitted rows too if `takes_all`.
Result<void> MergeByRule(const Storage& storage, const Layers& layers, const Projection& projection,
                         bool takes_all, const RowsVisitor& keep, const RowsVisitor& drop) {
  arrow::FieldVector fields = projection.fields->fields();
  for (const auto& field : layers.rule->columns->fields()) {
    if (FindField(fields, field->name()) < 0) fields.push_back(field);
  }
  const Projection wide{arrow::schema(std::move(fields)), projection.with_stamps};
  const RowsVisitor narrow = [&](Rows rows) -> Result<void> {
    rows.values = LEVADA_TRY(Conform(rows.values, projection.fields));
    return rows.size() == 0 ? Result<void>() : keep(rows);
  };
  for (Replay::Share share{.of = 1 + (layers.log_bytes / kLogBytesPerPass)}; share.number < share.of;
       ++share.number) {
    LEVADA_TRY((takes_all ? ReplayAll : ReplayCommitted)(storage, layers, wide, share, narrow, drop));
  }
  return {};
}

Result<void> MergeFiles(const Storage& storage, const Layers& layers, const Projection& projection,
                        const RowsVisitor& keep, const RowsVisitor& drop) {
  const bool has_changes = !layers.appends && (!layers.pending.empty() || !layers.spill_paths.empty());
  if (has_changes && layers.rule && layers.rule->gaps != Gaps::kNone) {
    return MergeByRule(storage, layers, projection, /*takes_all=*/true, keep, drop);
  }

  Merger merger(keep, drop);
  const RowsVisitor overlay = [&](const Rows& rows) { return merger.Overlay(rows); };
  const RowsVisitor underlay = [&](const Rows& rows) { return merger.Underlay(rows); };
  const RowsVisitor& uncommitted = layers.appends ? underlay : overlay;
  for (Rows rows : layers.pending | std::views::reverse) {
    rows.values = LEVADA_TRY(Conform(rows.values, projection.fields));
    LEVADA_TRY(uncommitted(rows));
  }
  for (const std::string& path : layers.spill_paths | std::views::reverse) {
    LEVADA_TRY(ReadOwnLog(storage, path, {projection.fields}, nullptr, uncommitted));
  }

  if (layers.rule && !layers.log_paths.empty()) {
    return MergeByRule(storage, layers, projection, /*takes_all=*/false, underlay, drop ? overlay : nullptr);
  }
  for (const std::string& path : layers.log_paths | std::views::reverse) {
    LEVADA_TRY(ReadOwnLog(storage, path, projection, layers.visible, overlay));
  }
  return ReadBase(storage, layers, projection, underlay);
}

Result<BatchPtr> WithConstants(const Layers& layers, const arrow::RecordBatch& rows) {
  arrow::ArrayVector columns = rows.columns();
  for (const auto& [name, text] : layers.constants) {
    const int at = FindField(rows.schema()->fields(), name);
    if (at < 0) continue;
    const ArrayPtr texts = LEVADA_TRY_ARROW(arrow::MakeArrayFromScalar(
        text ? arrow::StringScalar(*text) : arrow::StringScalar(), rows.num_rows()));
    columns[at] =
        LEVADA_TRY(Conform(texts, columns[at]->type()).While("reading '{}' from a directory's name", name));
  }
  return arrow::RecordBatch::Make(rows.schema(), rows.num_rows(), std::move(columns));
}

}  // namespace

Result<void> Merge(const Storage& storage, const Layers& layers, const Projection& projection,
                   const RowsVisitor& keep, const RowsVisitor& drop) {
  if (layers.constants.empty()) return MergeFiles(storage, layers, projection, keep, drop);
  const RowsVisitor complete = [&](Rows rows) -> Result<void> {
    rows.values = LEVADA_TRY(WithConstants(layers, *rows.values));
    return keep(rows);
  };
  return MergeFiles(storage, layers, projection, complete, drop);
}

}  // namespace levada::hudi
