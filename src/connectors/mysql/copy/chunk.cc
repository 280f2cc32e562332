#include "connectors/mysql/copy/chunk.h"

#include <fmt/format.h>

#include "connectors/mysql/binlog/server_log.h"
#include "databases/mysql/client/client_errors.h"
#include "databases/mysql/client/sql_text.h"

namespace levada::mysql {
namespace {

std::string SqlName(const ScanPlan& plan) {
  return QuoteName(plan.table->name.database, plan.table->name.table);
}

const KeyCodec& KeyOf(const ScanPlan& plan) {
  LEVADA_CHECK(plan.key.has_value());
  return *plan.key;
}

std::string SqlExtent(const Chunk& chunk) {
  if (chunk.expects_end)
    return fmt::format("{} LIMIT {}", SqlRange(*chunk.plan, chunk.after, {}), chunk.rows);
  if (chunk.extent == Chunk::Extent::kRange) return SqlRange(*chunk.plan, chunk.after, chunk.last);
  return chunk.last ? "WHERE " + KeyOf(*chunk.plan).SqlEquals(*chunk.last) : "";
}

std::size_t SizeOf(const ScannedRows& rows, const ScanPlan& plan) {
  return rows.packets.size() + (rows.count * plan.bytes_per_row);
}

/// Appends rows until there are `bytes` of them, and says whether the scan finished.
Result<bool> Collect(Connection& connection, const ScanPlan& plan, std::size_t bytes, ScannedRows& rows) {
  while (SizeOf(rows, plan) < bytes) {
    const std::string_view packet = LEVADA_TRY(connection.NextScanRow());
    if (packet.empty()) return true;
    rows.Append(packet);
  }
  return false;
}

}  // namespace

std::vector<Cell> KeyedRows::Image(std::size_t image) const {
  std::vector<Cell> cells(rows.schema->columns.size());
  for (std::size_t column = 0; column < cells.size(); ++column) cells[column] = CellAt(rows, image, column);
  return cells;
}

std::vector<Cell> KeyedRows::KeyCells(const KeyCodec& key, std::size_t image) const {
  std::vector<Cell> cells;
  for (const std::size_t column : key.columns()) cells.push_back(CellAt(stored, image, column));
  return cells;
}

Result<std::shared_ptr<const ScanPlan>> ScanPlan::Make(const TableDefPtr& table, const SchemaPtr& schema,
                                                       const SinkTraits& sink) {
  constexpr std::size_t kBytesPerCell = 4;
  const std::size_t columns = schema->columns.size();
  ScanDecoder decoder = LEVADA_TRY(ScanDecoder::Make(*table, schema));
  ScanPlan plan{
      .table = table,
      .key = KeyCodec::For(*table),
      .decoder = std::move(decoder),
      .bytes_per_row = (columns * kBytesPerCell) + (sink.WrappingOf(columns) / kWeightPerCopiedByte)};
  if (plan.key) {
    plan.key_decoder =
        LEVADA_TRY(ScanDecoder::Make(plan.key->table(), MakeSchema(plan.key->table()), TextForm::kStored));
    if (plan.key->has_converted_text())
      plan.stored_decoder = LEVADA_TRY(ScanDecoder::Make(*table, schema, TextForm::kStored));
  }
  return std::make_shared<const ScanPlan>(std::move(plan));
}

/// Without the hint, a server whose statistics are stale may sort the whole table for each chunk.
std::string SqlRange(const ScanPlan& plan, const std::optional<RowKey>& after,
                     const std::optional<RowKey>& last) {
  const KeyCodec& key = KeyOf(plan);
  return fmt::format("FORCE INDEX ({}) WHERE {} AND {} ORDER BY {}", QuoteName(plan.table->RowKey()->name),
                     after ? key.SqlAfter(*after) : "TRUE", last ? key.SqlUpTo(*last) : "TRUE",
                     key.SqlColumns());
}

Result<std::optional<RowKey>> FindEndOfRange(const ScanPlan& plan, Connection& connection,
                                             const std::optional<RowKey>& after, std::size_t rows) {
  const std::optional<ScanDecoder>& decoder = plan.key_decoder;
  LEVADA_CHECK(decoder.has_value());
  const std::vector<ResultField> fields = LEVADA_TRY(
      connection.BeginScan(fmt::format("SELECT {} FROM {} {} LIMIT 1 OFFSET {}", decoder->select_list(),
                                       SqlName(plan), SqlRange(plan, after, std::nullopt), rows - 1)));
  ScannedRows found;
  LEVADA_TRY(Collect(connection, plan, SIZE_MAX, found));
  if (found.count == 0) return std::nullopt;
  auto decoded = LEVADA_TRY(decoder->Decode(fields, found));
  const KeyedRows key{.rows = std::move(decoded)};
  return KeyOf(plan).Encode(key.Image(0));
}

Result<Scan> Scan::Begin(std::shared_ptr<const ScanPlan> plan, Connection& connection,
                         std::string_view where) {
  Scan scan;
  scan.fields_ = LEVADA_TRY(connection.BeginScan(
      fmt::format("SELECT {} FROM {} {}", plan->decoder.select_list(), SqlName(*plan), where)));
  scan.plan_ = std::move(plan);
  return scan;
}

Result<Scan::Piece> Scan::Read(Connection& connection, std::size_t bytes) {
  thread_local ScannedRows scanned;  // Keeps its memory from one chunk to the next.
  scanned.packets.Truncate(0);
  scanned.count = 0;
  finished_ = LEVADA_TRY(Collect(connection, *plan_, bytes, scanned));
  const TableRows rows = LEVADA_TRY(plan_->decoder.Decode(fields_, scanned));
  Piece piece{{rows, rows}, SizeOf(scanned, *plan_)};
  if (plan_->stored_decoder) piece.rows.stored = LEVADA_TRY(plan_->stored_decoder->Decode(fields_, scanned));
  if (scanned.packets.size() > 2 * bytes) scanned = {};
  return piece;
}

void ChunkReader::Answer(Chunk& chunk) {
  if (chunk.abandoned) return;
  std::optional<Connection> lock;
  chunk.floor = chunk.known_floor;
  if (Result<void> read = Read(chunk, lock); !read) {
    chunk.error = std::move(read).error();
    connection_.reset();
  }

  // A failed SELECT needs its ceiling too, since DDL that is still to be read may explain the failure.
  Result<Connection*> free = lock ? &*lock : Connected();
  const auto asked = std::chrono::steady_clock::now();
  const Result<LogStatus> status = free ? ReadLogStatus(**free) : std::move(free).error();
  chunk.round_trip = std::chrono::steady_clock::now() - asked;
  if (status) {
    chunk.ceiling = status->end.point();
    if (lock && chunk.piece) chunk.floor = chunk.ceiling;
  } else {
    chunk.error = status.error();
  }
  // Before the lock goes, so that the answer is seen before any later change to the table is.
  Publish(chunk, Chunk::Stage::kRead);
}

Result<void> ChunkReader::Read(Chunk& chunk, std::optional<Connection>& lock) {
  Connection& connection = *LEVADA_TRY(Connected());
  if (chunk.extent == Chunk::Extent::kRange && !chunk.expects_end)
    chunk.last = LEVADA_TRY(FindEndOfRange(*chunk.plan, connection, chunk.after, chunk.rows));
  Publish(chunk, Chunk::Stage::kBounded);
  if (chunk.wants_collations) chunk.collations = LEVADA_TRY(KeyOf(*chunk.plan).ReadCollations(connection));

  if (chunk.extent == Chunk::Extent::kWholeLocked) {
    lock = LEVADA_TRY(connect_(stop_));
    if (!LEVADA_TRY(Lock(chunk, *lock))) lock.reset();
  }
  if (!lock && chunk.floor < chunk.candidate) {
    const auto proven = LEVADA_TRY(ProveFloor(connection, rules_, chunk.candidate, chunk.candidate_gtids));
    chunk.floor = std::max(chunk.floor, proven.value_or(chunk.floor));
  }
  if (!lock && chunk.floor < chunk.needed_floor) return {};

  // While writers wait on our lock, we must not wait behind DDL.
  if (lock) LEVADA_TRY(connection.Execute("SET lock_wait_timeout = 1"));
  Scan scan = LEVADA_TRY(Scan::Begin(chunk.plan, connection, SqlExtent(chunk)));
  chunk.piece = LEVADA_TRY(scan.Read(connection, chunk.most_bytes));
  chunk.cut_short = chunk.expects_end && chunk.piece->rows.rows.size() == chunk.rows;
  if (scan.finished() && !lock) return {};
  chunk.cut_short = chunk.extent == Chunk::Extent::kRange;
  if (!scan.finished() && !chunk.last && !chunk.cut_short) {
    chunk.scan = std::move(scan);
    chunk.connection = std::move(connection);
  }
  connection_.reset();
  return {};
}

Result<bool> ChunkReader::Lock(const Chunk& chunk, Connection& lock) {
  // InnoDB takes its own table lock, which waits for open writers, only outside autocommit.
  LEVADA_TRY(lock.Execute("SET autocommit = 0, lock_wait_timeout = 1, innodb_lock_wait_timeout = 1"));
  Result<void> locked = lock.Execute(fmt::format("LOCK TABLES {} READ", SqlName(*chunk.plan)));
  if (locked) return true;
  if (locked.error().kind() == ErrorKind::kConfig || lock.error_code() == kLockWaitTimeout) return false;
  return std::move(locked).error();
}

Result<Connection*> ChunkReader::Connected() {
  if (!connection_) connection_ = LEVADA_TRY(connect_(stop_));
  return &*connection_;
}

void ChunkReader::Publish(Chunk& chunk, Chunk::Stage stage) {
  chunk.stage = stage;
  published_();
}

}  // namespace levada::mysql
