#include "connectors/mysql/binlog/transaction_reader.h"

#include "base/log.h"
#include "base/strings.h"
#include "connectors/mysql/binlog/event_bodies.h"
#include "connectors/mysql/binlog/query_event.h"

namespace levada::mysql {
namespace {

/// The quotes depend on session settings, which may change within a transaction.
std::string SavepointName(std::string_view text) {
  std::string name = AsciiLower(text);
  std::erase_if(name, [](char c) { return c == '`' || c == '"'; });
  return name;
}

Record PlaceOf(const Event& event) {
  return {.time = event.time, .length = event.length, .offset = event.offset};
}

}  // namespace

Result<const Transaction*> TransactionReader::Next() {
  closed_ = false;
  do {
    const std::uint64_t offset = point().offset;
    Result<const Event*> event = events_.Next();
    if (event && *event == nullptr) return nullptr;
    Result<void> taken = event ? Take(**event) : std::move(event).error();
    if (!taken) [[unlikely]] {
      const std::string where =
          file().name->empty() ? "the binlog" : format_as(LogPosition{*file().name, offset});
      return std::move(taken).error().While("reading {}", where);
    }
  } while (inside_transaction());
  return closed_ ? &transaction_ : nullptr;
}

Result<void> TransactionReader::Take(const Event& event) {
  using enum EventType;
  if (IsTableEvent(event.type)) return TakeTableEvent(event);
  switch (event.type) {
    case kGtid:
    case kTaggedGtid:
    case kAnonymousGtid:
    case kMariaDbGtid:
      return TakeGtid(event);
    case kQuery:
    case kCompressedQuery:
    case kExecuteLoadQuery:
      return TakeQuery(event);
    case kRowsQuery:
    case kAnnotateRows:
      return TakeRowsQuery(event);
    case kXid:
      Close(event, Transaction::Kind::kCommit);
      transaction_.xid = ByteReader(event.body).U64();
      return {};
    case kXaPrepare: {
      XaPrepareEvent prepare = LEVADA_TRY(XaPrepareEvent::Parse(event));
      Close(event, prepare.commits ? Transaction::Kind::kCommit : Transaction::Kind::kXaPrepare);
      transaction_.xa_id = std::move(prepare.xid);
      return {};
    }
    case kIncident:
      Close(event, Transaction::Kind::kIncident);
      transaction_.incident = ParseIncident(event);
      return {};
    case kPreviousGtids:
    case kGtidList:
      earlier_.AddEarlier(LEVADA_TRY(ParseEarlierGtids(event)));
      return {};
    case kFormatDescription:
      if (inside_transaction()) {
        log::Warn("the file before {} ends inside a transaction, which the server rolled back after a crash",
                  *file().name);
        state_ = State::kOutside;
      }
      return {};
    // These change no row themselves. Those that serve a statement are judged with it.
    case kRotate:
    case kStop:
    case kHeartbeat:
    case kHeartbeatV2:
    case kIntVar:
    case kRand:
    case kUserVar:
    case kBeginLoadQuery:
    case kAppendBlock:
    case kDeleteFile:
    case kIgnorable:
    case kTransactionContext:
    case kViewChange:
    case kBinlogCheckpoint:
    case kStartEncryption:
      return {};
    default:
      if ((event.flags & EventHeader::kMayIgnore) != 0) return {};
      return Fail(ErrorKind::kBadData, "an event has the unknown type {}", std::to_underlying(event.type))
          .Hint("it may hold changes, so it cannot be skipped; this server needs a newer levada");
  }
}

Result<void> TransactionReader::TakeGtid(const Event& event) {
  if (inside_transaction()) return Fail(ErrorKind::kBadData, "a transaction begins inside another");
  GtidEvent parsed = LEVADA_TRY(GtidEvent::Parse(event));
  Open(event);
  transaction_.gtid = std::move(parsed.gtid);
  transaction_.commit_time = parsed.commit_time;
  transaction_.clock = parsed.clock;
  tentative_ = parsed.is_tentative;
  if (parsed.begins) state_ = State::kAfterBegin;
  return {};
}

Result<void> TransactionReader::TakeQuery(const Event& event) {
  using Kind = Transaction::Kind;
  const std::string_view body = LEVADA_TRY(PlainQueryBody(event, scratch_));
  const QueryEvent query = LEVADA_TRY(QueryEvent::Parse(body));
  if (!inside_transaction()) Open(event);
  transaction_.thread_id = query.thread_id;

  std::string_view sql = query.sql;
  if (sql == "BEGIN" || sql.starts_with("XA START ")) {
    state_ = State::kAfterBegin;
    transaction_.opening = PlaceOf(event);
    if (keeps_rows_queries_) client_collation_ = query.ToStatement(file().version).client_collation;
  } else if (sql == "COMMIT") {
    Close(event, Kind::kCommit);
  } else if (sql == "ROLLBACK") {
    records_.UndoSince(0);
    Close(event, Kind::kRollback);
  } else if (Consume(sql, "SAVEPOINT ")) {
    savepoints_[SavepointName(sql)] = records_.size();
  } else if (Consume(sql, "ROLLBACK TO ")) {
    return RollBackTo(sql);
  } else if (const bool commits = Consume(sql, "XA COMMIT "); commits || Consume(sql, "XA ROLLBACK ")) {
    Close(event, commits ? Kind::kXaCommit : Kind::kXaRollback);
    transaction_.xa_id = AsciiLower(sql);
  } else if (!sql.starts_with("XA END ")) {
    if (!tentative_) {
      LEVADA_TRY(records_.Append(
          {.time = event.time, .length = event.length, .offset = event.offset, .bytes = body}));
    }
    if (state_ == State::kAfterGtid) Close(event, Kind::kStatement);
  }
  return {};
}

Result<void> TransactionReader::TakeTableEvent(const Event& event) {
  if (state_ != State::kAfterBegin) return Fail(ErrorKind::kBadData, "rows stand outside any transaction");
  if (transaction_.begin < keep_rows_from_) return {};
  return records_.Append(LEVADA_TRY(ParseTableEvent(event, scratch_)));
}

Result<void> TransactionReader::TakeRowsQuery(const Event& event) {
  if (!keeps_rows_queries_ || state_ != State::kAfterBegin || transaction_.begin < keep_rows_from_) return {};
  Record record = PlaceOf(event);
  record.kind = Record::Kind::kRowsQuery;
  record.flags = client_collation_;
  record.bytes = event.body;
  // MySQL's starts with one byte of its length.
  if (event.type == EventType::kRowsQuery && !event.body.empty()) record.bytes.remove_prefix(1);
  return records_.Append(record);
}

Result<void> TransactionReader::RollBackTo(std::string_view savepoint) {
  const auto found = savepoints_.find(SavepointName(savepoint));
  if (found == savepoints_.end()) {
    return Fail(ErrorKind::kBadData, "a transaction rolls back to the savepoint {}, which it never set",
                savepoint);
  }
  records_.UndoSince(found->second);
  return {};
}

void TransactionReader::Open(const Event& event) {
  transaction_ = {
      .begin = {point().file, event.offset}, .opening = PlaceOf(event), .server_id = event.server_id};
  state_ = State::kAfterGtid;
  tentative_ = false;
  client_collation_ = 0;
  records_.Clear();
  savepoints_.clear();
}

void TransactionReader::Close(const Event& event, Transaction::Kind kind) {
  if (!inside_transaction()) Open(event);
  transaction_.kind = kind;
  transaction_.end = point();
  transaction_.last_length = event.length;
  transaction_.time = event.time;
  state_ = State::kOutside;
  closed_ = true;
}

}  // namespace levada::mysql
