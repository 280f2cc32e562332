#pragma once

#include <chrono>
#include <optional>
#include <set>

#include "connectors/mysql/capture/backlog_gauge.h"
#include "connectors/mysql/capture/bookmark.h"
#include "connectors/mysql/capture/change_stream.h"
#include "connectors/mysql/capture/prepared_transactions.h"
#include "connectors/mysql/capture/statement_handler.h"
#include "engine/source.h"

namespace levada::mysql {

/// Where a run begins and ends, beyond what a bookmark says.
struct CaptureBounds {
  /// Transactions that end at or before this point, or that precede the first one logged at or after this
  /// time, are passed over as if they had been read.
  LogPoint skip_until;
  std::optional<Instant> skip_until_time;

  /// A point between transactions, at or before `skip_until`. Earlier rows need not even be held.
  LogPoint drop_rows_before;

  /// Those up to this point happened before the start. They shape the catalog and the copy but are not passed
  /// on.
  LogPoint quiet_until;

  /// The end of the log at the start, where a `once` run ends. With none, it ends when the feed has no more.
  std::optional<LogPoint> end;
};

/// What capture can use only when there is a server. All must outlive it.
struct ServerAccess {
  Connection* connection = nullptr;
  History* history = nullptr;

  CopyOptions copy;
};

/// Reads a binlog into parcels, with any copy woven in. All of it runs on the calling thread.
class Capture final : private CopyHost {
 public:
  struct Options {
    Bookmark start;
    CaptureBounds bounds;
    TableFilter filter;
    GapPolicy on_gap = GapPolicy::kStop;
    bool log_only = false;  ///< The sink learns from the DDL alone that a table has other rows.
    SpillOptions spill;
    std::vector<TableName> stale;  ///< Tables to be copied, of which the sink may hold old rows.
    std::optional<ServerAccess> server;
    ListEnds list_ends;  ///< May be empty.
  };

  /// `feed` and `run` must outlive the capture.
  Capture(EventFeed& feed, const SourceRun& run, Options options);

  /// Runs until it is stopped, done or fails, and passes on all that was complete by then.
  Result<void> Run();

  /// Whether it reached its start, and whether it has read only the beginning of a transaction.
  [[nodiscard]] bool started() const { return started_; }
  [[nodiscard]] bool inside_transaction() const { return reader_.inside_transaction(); }

 private:
  using Clock = std::chrono::steady_clock;

  Result<void> Loop();
  Result<bool> AwaitEvent();
  Result<void> ReadOne();
  Result<void> MoveTo(LogPoint point);
  Result<void> Apply(const Transaction& transaction);
  Result<void> ApplyRecords(const Transaction& transaction, const Spool& records);
  Result<void> ApplyStatement(const Record& record);
  Result<void> ApplyRows(const Record& record);
  Result<std::uint64_t> RecordsAlreadyApplied(const Transaction& transaction, const Spool& records);
  Result<void> StepCopy();
  Result<void> Flush();
  Result<void> NoteStart();
  void WarnOfCascades(std::set<TableName> children);
  [[nodiscard]] bool Done() const;
  [[nodiscard]] Origin CopyOrigin() const;

  Result<Table> Describe(const TableName& name) override;
  void Doubt(const TableName& name) override;
  void Truncate(const TableName& name) override;
  Result<void> Deliver(ChangeBatch rows, std::size_t bytes) override;

  EventFeed* feed_;
  const SourceRun* run_;
  Options options_;
  TransactionReader reader_;
  SchemaTracker tracker_;
  RowPlans plans_;
  ChangeStream stream_;
  StatementHandler statements_;
  PreparedTransactions prepared_;
  std::optional<Copier> copier_;
  BacklogGauge gauge_{run_->progress, options_.list_ends};

  std::optional<Record> rows_query_;  ///< It waits for its first rows that matter.
  std::string rows_query_text_;

  std::set<TableName> announced_;  ///< Copied tables whose shapes the sink was told.
  std::set<TableName> warned_children_;
  std::set<TableName> warned_parents_;
  StreamPosition position_;
  PartialTransaction progress_;  ///< Through the transaction being applied, which follows `position_`.
  bool started_ = false;         ///< All that is passed over or quiet has been read.
  bool has_rows_ = false;
  bool moved_ = true;       ///< The last parcel's checkpoint is out of date.
  bool consistent_ = true;  ///< The batch, the catalog and the position agree, so a checkpoint can be made.
  bool resumable_ = true;   ///< `position_` accounts for every change in the batch.
  Instant last_logged_;
  Clock::time_point flush_by_;
};

}  // namespace levada::mysql
