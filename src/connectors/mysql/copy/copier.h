#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/poll.h"
#include "connectors/mysql/copy/chunk_workers.h"
#include "connectors/mysql/copy/table_copy.h"
#include "engine/source_progress.h"

namespace levada::mysql {

/// What a copy needs from the capture that it runs inside.
class CopyHost {
 public:
  struct Table {
    TableDefPtr def;  ///< Null if it is not known at this point of the binlog.
    SchemaPtr schema;
    bool absent = false;
  };

  virtual ~CopyHost() = default;

  virtual Result<Table> Describe(const TableName& name) = 0;

  /// Says that the server's table does not fit its description.
  virtual void Doubt(const TableName& name) = 0;

  /// Puts a truncation in the stream.
  virtual void Truncate(const TableName& name) = 0;

  /// Puts copied rows in the stream and passes them on, with the copier's state as it is now.
  virtual Result<void> Deliver(ChangeBatch rows, std::size_t bytes) = 0;
};

struct CopyOptions {
  Connect connect;
  CommitRules rules;
  std::size_t connections = 2;
  SpillOptions spill;
  LogPoint floor;        ///< The best that is known.
  LogPoint sifted_from;  ///< Sift is given every change after this point.
  SinkTraits sink;
  SourceProgress progress;
  /// The sink may have rows that the state says are not copied yet, so it must hear of changes to any.
  bool sink_may_be_ahead = false;
};

/// Copies tables into a stream of changes, in parallel chunks and without locks. It decides what to read and
/// when; TableCopy makes each chunk exact. Used by the thread that reads the binlog.
class Copier {
 public:
  /// `host` and `connection` must outlive the copier.
  Copier(CopyOptions options, CopyState state, CopyHost& host, Connection& connection, Doorbell doorbell);
  ~Copier();
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;

  [[nodiscard]] const CopyState& state() const { return state_; }
  [[nodiscard]] bool active() const { return !tables_.empty(); }
  /// Whether Step has anything left to do.
  [[nodiscard]] bool busy() const { return active() || workers_.has_value(); }
  [[nodiscard]] bool IsCopying(const TableName& name) const { return tables_.contains(name); }

  /// Whether any of the table's rows may have been passed on.
  [[nodiscard]] bool HasDelivered(const TableName& name) const;

  /// Readable when Step has work to do.
  [[nodiscard]] int wake_descriptor() const { return doorbell_.descriptor(); }

  /// Merges the chunks that are ready and asks for more. Call it between transactions, and before applying
  /// each.
  Result<void> Step(LogPoint point, const GtidSet& gtids);

  /// Call with each transaction before it is applied.
  void Observe(const Transaction& transaction);

  /// TableCopy::Sift, for a table that is being copied.
  Result<std::vector<RowRun>> Sift(const CopyHost::Table& table, const KeyedRows& images, const RowRun& run);

  /// DDL changed the table. DDL waits for the table's writers, so all earlier changes are visible.
  void Redefined(const TableName& name);

  /// The current transaction changed rows that are not yet copied, in a way that Sift was not told.
  void Disturbed(const TableName& name);

  /// Copies the table from the start, after a truncation if any of its rows were passed on.
  /// With `whole` it is read in one view, which later unlogged changes cannot split.
  void Restart(const TableName& name, bool whole = false);

  /// Stops copying a table that is empty or gone.
  void Forget(const TableName& name);

 private:
  using Clock = std::chrono::steady_clock;

  struct Table {
    Overlay::TableId id = 0;
    LogPoint needed_floor;  ///< The overlay has only the changes after this point.
    std::shared_ptr<const ScanPlan> plan;
    bool whole = false;
    bool doubted = false;
    int failures = 0;  ///< Chunks in a row whose floor was too low.
    std::size_t chunk_rows = 0;
  };

  Result<void> MergeReady(LogPoint point);
  Result<void> Merge(Chunk& chunk);
  void Scanned(const TableName& name);
  Result<void> Failed(const TableName& name, Error error);
  void Postpone(const TableName& name);
  Result<void> AskForChunks(LogPoint point, const GtidSet& gtids);
  Result<std::shared_ptr<Chunk>> PlanChunk();
  Result<Table*> Prepare(const CopyHost::Table& described);
  void Track(const TableName& name, LogPoint needed_floor);
  void Requeue(const TableName& name, bool at_back);
  void AbandonChunks();
  void AbandonChunksOf(const TableName& name);
  [[nodiscard]] bool IsFirst(const TableName& name) const;
  [[nodiscard]] std::size_t ChunkBytes() const;
  [[nodiscard]] LogPoint Floor() const { return std::max(floor_, witness_.floor()); }

  CopyOptions options_;
  CopyState state_;
  CopyHost* host_;
  Connection* connection_;
  Doorbell doorbell_;
  std::atomic<bool> rung_ = false;

  std::map<TableName, Table> tables_;  ///< Those of `state_` that remain.
  Overlay overlay_;
  Overlay::TableId last_id_ = 0;
  FloorWitness witness_;
  LogPoint floor_;
  LogPoint transaction_end_;

  std::deque<std::shared_ptr<Chunk>> chunks_;  ///< In the order of `state_`, then of their keys.
  std::optional<Clock::duration> round_trip_;  ///< The quickest so far.
  /// One chunk held it all. The next is then taken to be as small, which spares it two round trips of five.
  bool last_table_was_small_ = false;
  Clock::time_point paused_until_;
  Clock::time_point next_warning_;
  std::optional<ChunkWorkers> workers_;
};

}  // namespace levada::mysql
