#include "connectors/mysql/copy/table_copy.h"

#include <algorithm>

namespace levada::mysql {
namespace {

/// Adds one change of `from` to `runs`, extending the last run if it can.
void AddChange(std::vector<RowRun>& runs, Op op, std::size_t image, const RowRun& from = {}) {
  if (!runs.empty() && runs.back().op == op &&
      runs.back().first_image + (runs.back().changes * ImagesPerChange(op)) == image) {
    ++runs.back().changes;
  } else {
    runs.push_back({.op = op,
                    .first_image = static_cast<std::uint32_t>(image),
                    .changes = 1,
                    .origin = from.origin,
                    .first_row = static_cast<std::uint32_t>(image / ImagesPerChange(from.op))});
  }
}

std::vector<RowRun> ReadAll(const TableRows& rows) {
  if (rows.size() == 0) return {};
  return {{.op = Op::kRead, .changes = static_cast<std::uint32_t>(rows.size())}};
}

bool IsPartial(std::span<const Cell> image) { return std::ranges::any_of(image, IsAbsent); }

/// Gathers the pieces of a merge, to deliver them as one with the new progress. If they are too many to hold,
/// those that leave early mark the table torn, since no checkpoint can say where among them a run stopped.
class PieceQueue {
 public:
  PieceQueue(TableProgress& progress, const TableCopy::Deliver& deliver, std::size_t most_bytes)
      : progress_(&progress), deliver_(&deliver), most_bytes_(most_bytes) {}

  Result<void> Add(TableRows rows, std::vector<RowRun> runs, std::size_t bytes) {
    if (runs.empty()) return {};
    if (bytes_ > most_bytes_) {
      progress_->torn = true;
      LEVADA_TRY(Deliver());
    }
    pieces_.emplace_back(std::move(rows), std::move(runs));
    bytes_ += bytes;
    return {};
  }

  Result<void> Deliver() {
    ChangeBatch batch;
    for (auto& [rows, runs] : std::exchange(pieces_, {})) {
      for (RowRun& run : runs) {
        run.table = static_cast<std::uint32_t>(batch.tables.size());
        batch.entries.emplace_back(std::move(run));
      }
      batch.tables.push_back(std::move(rows));
    }
    return (*deliver_)(std::move(batch), std::exchange(bytes_, 0));
  }

 private:
  TableProgress* progress_;
  const TableCopy::Deliver* deliver_;
  std::size_t most_bytes_;
  std::vector<std::pair<TableRows, std::vector<RowRun>>> pieces_;
  std::size_t bytes_ = 0;
};

}  // namespace

const KeyCodec& TableCopy::key() const {
  LEVADA_CHECK(plan_->key.has_value());
  return *plan_->key;
}

Result<std::optional<std::vector<RowRun>>> TableCopy::Sift(const KeyedRows& images, const RowRun& run,
                                                           LogPoint point) {
  const std::optional<std::vector<RowKey>> keys = KeysOf(images, run);
  if (!keys) return std::nullopt;
  const std::vector<bool> behind = LEVADA_TRY(AreBehindFrontier(*keys));
  const auto is_copied = [&](std::size_t image) {
    return behind[image] && !progress_->holes.contains((*keys)[image]);
  };

  std::vector<RowRun> passed;
  for (std::size_t before = 0; before < keys->size(); before += ImagesPerChange(run.op)) {
    const std::size_t after = before + ImagesPerChange(run.op) - 1;
    const bool before_copied = is_copied(before);
    const bool after_copied = is_copied(after);
    if (before_copied && after_copied) {
      AddChange(passed, run.op, before, run);
      continue;
    }

    const bool moves = (*keys)[before] != (*keys)[after];
    if (before_copied) {
      AddChange(passed, Op::kDelete, before, run);
    } else if (run.op == Op::kDelete || moves) {
      LEVADA_TRY(overlay_->Put(id_, {.key = (*keys)[before], .changed = point}));
    }
    if (run.op == Op::kDelete) continue;

    std::vector<Cell> image = images.Image(after);
    if (after_copied && !IsPartial(image)) {
      AddChange(passed, Op::kCreate, after, run);
      continue;
    }
    if (after_copied) progress_->holes.insert((*keys)[after]);
    if (IsPartial(image)) FillAbsent(image, images.Image(before));
    LEVADA_TRY(HoldBack((*keys)[after], std::move(image), point, run.op == Op::kCreate || moves));
  }
  return passed;
}

std::optional<std::vector<RowKey>> TableCopy::KeysOf(const KeyedRows& images, const RowRun& run) const {
  std::vector<RowKey> keys;
  for (std::size_t image = 0; image < images.rows.size(); ++image) {
    std::vector<Cell> cells = images.KeyCells(key(), image);
    if (image % ImagesPerChange(run.op) == 1) FillAbsent(cells, images.KeyCells(key(), image - 1));
    std::optional<RowKey> encoded = key().Encode(cells);
    if (!encoded) return std::nullopt;
    keys.push_back(std::move(*encoded));
  }
  return keys;
}

Result<std::vector<bool>> TableCopy::AreBehindFrontier(std::span<const RowKey> keys) {
  if (progress_->scanned || !progress_->frontier) return std::vector<bool>(keys.size(), progress_->scanned);
  return key().UpTo(keys, *progress_->frontier, progress_->collations, *connection_);
}

Result<void> TableCopy::HoldBack(const RowKey& key, std::vector<Cell> image, LogPoint point, bool born) {
  const std::optional<Overlay::Row> earlier =
      !born && IsPartial(image) ? LEVADA_TRY(overlay_->Find(id_, key)) : std::nullopt;
  if (earlier) FillAbsent(image, UnpackCells(earlier->cells));
  return overlay_->Put(id_, {key, point, born ? point : LogPoint(), PackCells(image)});
}

Result<void> TableCopy::Merge(Chunk& chunk, const Deliver& deliver) {
  LEVADA_CHECK(chunk.piece.has_value());
  Scan::Piece piece = std::move(*chunk.piece);
  const SchemaPtr schema = piece.rows.rows.schema;
  const std::optional<RowKey> last =
      chunk.cut_short ? key().Encode(piece.rows.KeyCells(key(), piece.rows.rows.size() - 1)) : chunk.last;

  RowKey cursor;
  const bool any_changed = plan_->key && LEVADA_TRY(NextChanged(chunk, last, cursor)).has_value();
  PieceQueue queue(*progress_, deliver, chunk.most_bytes);
  while (true) {
    std::vector<RowRun> runs = any_changed || chunk.extent == Chunk::Extent::kOneKey
                                   ? LEVADA_TRY(Unchanged(chunk, piece.rows))
                                   : ReadAll(piece.rows.rows);
    LEVADA_TRY(queue.Add(std::move(piece.rows.rows), std::move(runs), piece.bytes));
    if (!chunk.scan || !chunk.connection || chunk.scan->finished()) break;
    piece = LEVADA_TRY(chunk.scan->Read(*chunk.connection, chunk.most_bytes));
  }

  if (chunk.extent == Chunk::Extent::kOneKey && last) progress_->holes.erase(*last);
  for (cursor.clear(); any_changed;) {
    const auto changed = LEVADA_TRY(NextChanged(chunk, last, cursor));
    if (!changed) break;
    std::size_t bytes = 0;
    for (const Overlay::Row& row : *changed) bytes += row.cells.size();
    const TableRows rows = LEVADA_TRY(Settle(chunk, schema, *changed));
    LEVADA_TRY(queue.Add(rows, ReadAll(rows), bytes));
  }

  if (chunk.extent != Chunk::Extent::kOneKey) {
    progress_->frontier = last;
    progress_->scanned = !last;
  }
  progress_->torn = false;
  return queue.Deliver();
}

Result<std::vector<RowRun>> TableCopy::Unchanged(const Chunk& chunk, const KeyedRows& scanned) {
  std::vector<RowRun> runs;
  for (std::size_t image = 0; image < scanned.rows.size(); ++image) {
    const std::optional<RowKey> row_key = key().Encode(scanned.KeyCells(key(), image));
    if (!row_key) return Fail(ErrorKind::kBadData, "a row has NULL in its key");
    // The server matched under a collation, so it may have found a key that only compares equal.
    if (chunk.extent == Chunk::Extent::kOneKey && row_key != chunk.last) continue;

    std::optional<Overlay::Row> changed = LEVADA_TRY(overlay_->Find(id_, *row_key));
    if (!changed || changed->changed <= chunk.floor) {
      AddChange(runs, Op::kRead, image);
    } else if (std::vector<Cell> cells = UnpackCells(changed->cells);
               IsPartial(cells) && changed->born <= chunk.floor) {
      FillAbsent(cells, scanned.Image(image));
      changed->cells = PackCells(cells);
      LEVADA_TRY(overlay_->Put(id_, *changed));
    }
  }
  return runs;
}

Result<std::optional<std::vector<Overlay::Row>>> TableCopy::NextChanged(const Chunk& chunk,
                                                                        const std::optional<RowKey>& last,
                                                                        RowKey& cursor) {
  if (chunk.extent == Chunk::Extent::kOneKey && last) {
    std::optional<Overlay::Row> row = cursor.empty() ? LEVADA_TRY(overlay_->Find(id_, *last)) : std::nullopt;
    cursor = *last;
    if (!row) return std::nullopt;
    return std::vector{std::move(*row)};
  }

  // Earlier merges erased the rows before the range, but for holes.
  std::vector<Overlay::Row> rows =
      LEVADA_TRY(overlay_->Page(id_, cursor, key().sorts_locally() ? last : std::nullopt));
  if (rows.empty()) return std::nullopt;
  cursor = rows.back().key;
  std::erase_if(rows, [this](const Overlay::Row& row) { return progress_->holes.contains(row.key); });
  if (!last || key().sorts_locally()) return rows;

  std::vector<RowKey> keys;
  keys.reserve(rows.size());
  for (const Overlay::Row& row : rows) keys.push_back(row.key);
  const std::vector<bool> inside = LEVADA_TRY(key().UpTo(keys, *last, progress_->collations, *connection_));
  std::vector<Overlay::Row> kept;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (inside[i]) kept.push_back(std::move(rows[i]));
  }
  return kept;
}

Result<TableRows> TableCopy::Settle(const Chunk& chunk, const SchemaPtr& schema,
                                    std::span<const Overlay::Row> changed) {
  std::vector<Cell> cells;
  for (const Overlay::Row& row : changed) {
    const std::vector<Cell> image = row.changed <= chunk.floor ? std::vector<Cell>() : UnpackCells(row.cells);
    if (IsPartial(image)) {
      progress_->holes.insert(row.key);
    } else {
      cells.append_range(image);
      LEVADA_TRY(overlay_->Erase(id_, row.key));
    }
  }
  return RowsFromCells(schema, cells);
}

}  // namespace levada::mysql
