#include "connectors/mysql/capture/capture.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/log.h"
#include "connectors/mysql/capture/rows_handler.h"
#include "connectors/mysql/capture/statement_texts.h"

namespace levada::mysql {
namespace {

using namespace std::chrono_literals;

/// A batch leaves when it is this heavy, which keeps its work within a core's cache,
constexpr std::size_t kFullWeight = 4 << 20;
/// or this old,
constexpr auto kLongestWait = 2ms;
/// which is longer when the changes in it are old already,
constexpr auto kLongestWaitInBacklog = 50ms;
constexpr auto kBacklogAge = 3s;
/// or when the server pauses for this long. A server that is sending a backlog pauses for less.
constexpr auto kLinger = 100us;

/// How often an idle loop looks at the clock and at the request to stop.
constexpr auto kIdleTick = 1s;
constexpr auto kCopyTick = 2ms;

template <typename T>
T* FromServer(const std::optional<ServerAccess>& server, T* ServerAccess::* member) {
  return server ? *server.*member : nullptr;
}

}  // namespace

Capture::Capture(EventFeed& feed, const SourceRun& run, Options options)
    : feed_(&feed),
      run_(&run),
      options_(std::move(options)),
      reader_(feed, options_.spill),
      tracker_(options_.start.catalog, options_.filter, FromServer(options_.server, &ServerAccess::history)),
      plans_(tracker_, run.sink),
      stream_(tracker_, options_.on_gap),
      statements_(tracker_, stream_, FromServer(options_.server, &ServerAccess::connection),
                  options_.start.retired),
      prepared_(options_.start.prepared, FromServer(options_.server, &ServerAccess::history), options_.spill),
      position_(options_.start.position) {
  options_.start.selection =
      std::make_shared<const Selection>(options_.filter.include(), options_.filter.exclude());
  options_.start.catalog.reset();
  reader_.DropRowsBefore(options_.bounds.drop_rows_before);
  if (options_.log_only) statements_.LeaveReplacedToDdl();
  if (run.sink.keeps_tables) statements_.KeepSinkTablesEqual();
  if (run.sink.wants_log_details) {
    reader_.KeepRowsQueries();
    stream_.AddDetails(position_.gtids);
  }
}

Result<void> Capture::Run() {
  if (const auto& server = options_.server) {
    CopyState copy = std::move(options_.start.copy);
    copy.Retain([this](const TableName& name) { return tracker_.IsCaptured(name); });
    CopyOptions copy_options = server->copy;
    copy_options.sink = run_->sink;
    copy_options.progress = run_->progress;
    stream_.set_copier(&copier_.emplace(std::move(copy_options), copy, static_cast<CopyHost&>(*this),
                                        *server->connection, LEVADA_TRY(Doorbell::Make())));
    for (const TableName& name : options_.stale) {
      if (tracker_.IsCaptured(name)) Truncate(name);
    }
  }
  Result<void> outcome = Loop();
  const Result<void> flushed = consistent_ ? Flush() : Result<void>();
  return outcome ? flushed : outcome;
}

Result<void> Capture::Loop() {
  while (!run_->stop.stop_requested() && !Done()) {
    if (LEVADA_TRY(AwaitEvent())) {
      LEVADA_TRY(ReadOne());
    } else if (run_->once && !options_.bounds.end) {
      break;
    }
  }
  return {};
}

Result<bool> Capture::AwaitEvent() {
  if (LEVADA_TRY(feed_->Wait(stream_.draft().empty() ? 0us : kLinger, -1))) return true;
  LEVADA_TRY(Flush());
  LEVADA_TRY(StepCopy());
  gauge_.Drain();
  if (Done() || (run_->once && !options_.bounds.end)) return false;
  if (copier_ && copier_->active()) return feed_->Wait(kCopyTick, copier_->wake_descriptor());
  return feed_->Wait(kIdleTick, -1);
}

Result<void> Capture::ReadOne() {
  const Transaction* transaction = LEVADA_TRY(reader_.Next());
  if (transaction != nullptr) {
    LEVADA_TRY(StepCopy());
    LEVADA_TRY(Apply(*transaction));
  } else {
    position_.gtids.AddEarlier(reader_.TakeEarlierGtids());
  }
  if (reader_.inside_transaction()) return {};
  LEVADA_TRY(MoveTo(reader_.point()));
  return stream_.draft().weight() >= kFullWeight || Clock::now() >= flush_by_ ? Flush() : Result<void>();
}

Result<void> Capture::MoveTo(LogPoint point) {
  const LogFile& file = reader_.file();
  if (file.name != position_.file.name || file.created != position_.file.created) [[unlikely]] {
    if (point.file == position_.point.file && position_.file.created != 0) {
      if (file.created == 0) return {};  // Its head comes next.
      if (file.created != position_.file.created) {
        return Fail(ErrorKind::kPositionLost, "{} is not the file that was being read under that name",
                    *file.name);
      }
    }
    position_.file = file;
  }
  moved_ = moved_ || point != position_.point;
  position_.point = point;
  return NoteStart();
}

Result<void> Capture::Apply(const Transaction& transaction) {
  using Kind = Transaction::Kind;
  CaptureBounds& bounds = options_.bounds;
  last_logged_ = Instant(std::chrono::seconds(transaction.time));
  if (bounds.skip_until_time && last_logged_ >= *bounds.skip_until_time) bounds.skip_until_time.reset();
  if (transaction.end <= bounds.skip_until || bounds.skip_until_time) {
    position_.gtids.Add(transaction.gtid);
    return {};
  }

  // A start inside a transaction, or at a time, is reached only now.
  bounds.skip_until = {};
  LEVADA_TRY(NoteStart());
  if (copier_) copier_->Observe(transaction);
  const Spool* records = &reader_.records();
  if (transaction.kind == Kind::kXaCommit) records = LEVADA_TRY(prepared_.Find(transaction));
  stream_.Open(transaction, reader_.file(), transaction.end <= bounds.quiet_until);
  if (transaction.kind == Kind::kXaPrepare) {
    LEVADA_TRY(prepared_.Hold(transaction.xa_id, reader_.TakeRecords()));
  } else if (transaction.kind == Kind::kIncident) {
    LEVADA_TRY(stream_.Gap(
        {}, Fail(ErrorKind::kBadData, "the server logged an incident: {}", transaction.incident)));
  } else if (records == nullptr) {
    LEVADA_TRY(stream_.Gap(
        {}, Fail(ErrorKind::kPositionLost, "XA transaction {} commits, but the file with its rows is gone",
                 transaction.xa_id)));
  } else {
    LEVADA_TRY(ApplyRecords(transaction, *records));
  }
  stream_.Close();
  if (transaction.kind == Kind::kXaCommit || transaction.kind == Kind::kXaRollback)
    prepared_.Forget(transaction.xa_id);
  position_.gtids.Add(transaction.gtid);
  return {};
}

Result<void> Capture::ApplyRecords(const Transaction& transaction, const Spool& records) {
  const std::uint64_t applied = LEVADA_TRY(RecordsAlreadyApplied(transaction, records));
  if (applied > 0) stream_.Resume();
  // After a failover another transaction may come first, and a bookmark has room for only one.
  resumable_ = !position_.partial || applied > 0;
  plans_.BeginTransaction();
  rows_query_.reset();
  progress_ = {};
  Spool::Cursor cursor(records);
  while (const Record* record = LEVADA_TRY(cursor.Next())) {
    if (record->kind == Record::Kind::kRowsQuery) {
      rows_query_text_ = record->bytes;
      rows_query_.emplace(*record).bytes = rows_query_text_;
    } else if (record->kind == Record::Kind::kTableMap) {
      plans_.Map(record->table_id, record->bytes);
    } else if (progress_.records >= applied) {
      LEVADA_TRY(record->kind == Record::Kind::kStatement ? ApplyStatement(*record) : ApplyRows(*record));
    } else {
      rows_query_.reset();
    }
    progress_.Count(*record);
  }
  progress_ = {};
  if (std::exchange(resumable_, true)) position_.partial.reset();
  return {};
}

Result<std::uint64_t> Capture::RecordsAlreadyApplied(const Transaction& transaction, const Spool& records) {
  if (!position_.partial || position_.partial->gtid != ToString(transaction.gtid)) return 0;
  const PartialTransaction partial = *position_.partial;
  PartialTransaction seen;
  Spool::Cursor cursor(records);
  while (seen.records < partial.records) {
    const Record* record = LEVADA_TRY(cursor.Next());
    if (record == nullptr) break;
    seen.Count(*record);
  }
  if (seen.records == partial.records && seen.row_bytes == partial.row_bytes) return partial.records;
  log::Warn("this server logged transaction {} otherwise than the last, so its first changes come again",
            partial.gtid);
  position_.partial.reset();
  return 0;
}

Result<void> Capture::ApplyStatement(const Record& record) {
  // A statement that fails leaves no checkpoint to be made, so the rows before it leave first.
  if (has_rows_) LEVADA_TRY(Flush());
  consistent_ = false;
  if (LEVADA_TRY(statements_.Handle(record))) plans_.Invalidate();
  consistent_ = true;
  return {};
}

Result<void> Capture::ApplyRows(const Record& record) {
  const RowPlanPtr& plan =
      *LEVADA_TRY(plans_.Find(record.table_id, reader_.file().version, stream_.transaction().end));
  if (!plan->captured && !plan->may_cascade) return {};
  if (stream_.draft().weight() >= kFullWeight) LEVADA_TRY(Flush());
  if (!run_->sink.says_cascades && LeavesOutCascades(record, *plan) &&
      warned_parents_.insert(plan->name).second) {
    WarnOfCascades({std::from_range, CapturedDescendants(tracker_, plan->name)});
  }
  if (const std::optional<Record> query = std::exchange(rows_query_, std::nullopt);
      query && run_->sink.wants_log_details) {
    const std::vector<TableName> mapped = LEVADA_TRY(plans_.MappedTables());
    stream_.AddText(DescribeRowChange(*query, reader_.file().version, mapped, tracker_), *query);
  }
  has_rows_ = true;
  consistent_ = !stream_.IsCopying(plan->name);
  LEVADA_TRY(HandleRows(record, plan, tracker_, stream_));
  consistent_ = true;
  return {};
}

Result<void> Capture::StepCopy() {
  if (!copier_ || !started_) return {};
  consistent_ = false;
  LEVADA_TRY(copier_->Step(position_.point, position_.gtids));
  consistent_ = true;
  return {};
}

Result<void> Capture::Flush() {
  const bool in_backlog = std::chrono::system_clock::now() - last_logged_ > kBacklogAge;
  flush_by_ = Clock::now() + (in_backlog ? kLongestWaitInBacklog : kLongestWait);
  if (!started_ || (stream_.draft().empty() && !moved_)) return {};
  moved_ = has_rows_ = false;
  Parcel parcel{.weight = stream_.draft().weight()};
  parcel.decode = [draft = std::exchange(stream_.draft(), {})]() mutable {
    return std::move(draft).Decode();
  };
  if (resumable_) {
    if (progress_.records > (position_.partial ? position_.partial->records : 0)) {
      position_.partial = {ToString(stream_.transaction().gtid), progress_.records, progress_.row_bytes};
    }
    Bookmark bookmark{position_,
                      tracker_.Freeze(),
                      options_.start.selection,
                      copier_ ? copier_->state() : CopyState(),
                      statements_.retired(),
                      prepared_.blobs()};
    parcel.checkpoint = [bookmark = std::move(bookmark)] { return bookmark.ToCheckpoint(); };
  }
  LEVADA_TRY(run_->emit(std::move(parcel)));
  gauge_.Reach(position_.point, in_backlog);
  return {};
}

Result<void> Capture::NoteStart() {
  CaptureBounds& bounds = options_.bounds;
  if (bounds.end && position_.point >= *bounds.end) bounds.skip_until_time.reset();
  if (started_ || reader_.file().created == 0 || bounds.skip_until_time ||
      position_.point < std::max(bounds.skip_until, bounds.quiet_until)) {
    return {};
  }
  started_ = true;
  log::Info("reading the binlog from {}:{}", *position_.file.name, position_.point.offset);
  if (!run_->sink.says_cascades && !reader_.file().version.IsMySqlAtLeast(kFirstThatLogsCascades)) {
    WarnOfCascades(tracker_.CapturedChildren());
  }
  return Flush();  // So that the first checkpoint is the start itself.
}

void Capture::WarnOfCascades(std::set<TableName> children) {
  std::erase_if(children, [this](const TableName& name) { return !warned_children_.insert(name).second; });
  if (children.empty()) return;
  log::Warn(
      "foreign keys cascade to {}, and this format cannot say so: its consumers will miss those changes. "
      "The formats json, template and arrow can",
      fmt::join(children, ", "));
}

bool Capture::Done() const {
  const std::optional<LogPoint>& end = options_.bounds.end;
  return run_->once && end && started_ && position_.point >= *end && !(copier_ && copier_->busy());
}

Result<CopyHost::Table> Capture::Describe(const TableName& name) {
  const Definition defined = LEVADA_TRY(tracker_.Define(name, position_.point));
  if (!defined.table && !defined.absent && !defined.awaits_ddl) {
    return Fail(ErrorKind::kConfig, "{} cannot be copied: {}", name, defined.doubt).Hint("add it to exclude");
  }
  const SchemaPtr schema = tracker_.SchemaOf(defined.table);
  if (schema && run_->sink.keeps_tables && announced_.insert(name).second) {
    // It may have no row to show that it exists.
    stream_.draft().Add(std::make_shared<const SchemaChange>(
        SchemaChange{.table = name, .after = schema, .origin = CopyOrigin()}));
  }
  return Table{defined.table, schema, defined.absent};
}

void Capture::Doubt(const TableName& name) {
  tracker_.Doubt(name, "a change that was not logged");
  plans_.Invalidate();
}

void Capture::Truncate(const TableName& name) { stream_.draft().Add(levada::Truncate{name, CopyOrigin()}); }

Result<void> Capture::Deliver(ChangeBatch rows, std::size_t bytes) {
  for (Entry& entry : rows.entries) std::get<RowRun>(entry).origin = CopyOrigin();
  stream_.draft().AddDecoded(std::move(rows), bytes * kWeightPerCopiedByte);
  moved_ = true;
  return Flush();
}

Origin Capture::CopyOrigin() const {
  return {.log = position_.file.name,
          .offset = position_.point.offset,
          .time = std::chrono::floor<Instant::duration>(std::chrono::system_clock::now())};
}

}  // namespace levada::mysql
