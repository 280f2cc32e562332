#include "databases/sqlite/connection.h"

#include <sqlite3.h>

#include <system_error>
#include <thread>
#include <utility>

#include "base/full_disk.h"

namespace levada::sqlite {
namespace {

ErrorKind KindOfError(int code) {
  if (code == SQLITE_CONSTRAINT_NOTNULL || code == SQLITE_CONSTRAINT_DATATYPE) return ErrorKind::kBadData;
  switch (code & 0xFF) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
    case SQLITE_SCHEMA:
      return ErrorKind::kTransient;
    case SQLITE_CANTOPEN:
    case SQLITE_NOTADB:
    case SQLITE_PERM:
    case SQLITE_READONLY:
      return ErrorKind::kConfig;
    case SQLITE_CORRUPT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
      return ErrorKind::kBadData;
    default:
      return ErrorKind::kFailed;
  }
}

/// Binds without copying. SQLite would take an empty value that has no address for NULL.
struct Binder {
  int operator()(std::monostate /*null*/) const { return sqlite3_bind_null(statement, place); }
  int operator()(std::int64_t number) const { return sqlite3_bind_int64(statement, place, number); }
  int operator()(double number) const { return sqlite3_bind_double(statement, place, number); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, place, text.empty() ? "" : text.data(), text.size(), nullptr,
                               SQLITE_UTF8);
  }
  int operator()(sql::BytesParameter blob) const {
    return sqlite3_bind_blob64(statement, place, blob.bytes.empty() ? "" : blob.bytes.data(),
                               blob.bytes.size(), nullptr);
  }

  sqlite3_stmt* statement;
  int place;
};

}  // namespace

void Finalize::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Result<std::unique_ptr<Connection>> Connection::Open(const std::string& path, bool creates,
                                                     std::chrono::milliseconds patience,
                                                     const std::stop_token& stop) {
  constexpr int kStepsBetweenChecks = 10'000;
  constexpr int kCacheKibibytes = 32 << 10;
  std::unique_ptr<Connection> connection(new Connection(patience, stop));
  // Only as a path, never as ":memory:" or a URI. A file that may not be written is opened for reading.
  const std::string file = path.starts_with('/') ? path : "./" + path;
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (creates ? SQLITE_OPEN_CREATE : 0);
  if (sqlite3_open_v2(file.c_str(), &connection->handle_, flags, nullptr) != SQLITE_OK)
    return connection->LastError();

  sqlite3* handle = connection->handle_;
  sqlite3_busy_handler(
      handle,
      [](void* self, int attempts) { return int{static_cast<Connection*>(self)->WaitForLock(attempts)}; },
      connection.get());
  sqlite3_progress_handler(
      handle, kStepsBetweenChecks,
      [](void* self) { return int{static_cast<Connection*>(self)->stop_.stop_requested()}; },
      connection.get());
  // Otherwise the quoted name of a column that was dropped would be read as text.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  // With the usual 2 MB, to go by an index of scattered keys is to read a page from the file for each row.
  LEVADA_TRY(connection->Execute(fmt::format("PRAGMA cache_size = -{}", kCacheKibibytes)));
  // In a new file, readers and the writer need not wait for each other.
  const bool is_new = LEVADA_TRY(connection->Query("PRAGMA page_count")).at(0).at(0) == "0";
  if (creates && is_new) LEVADA_TRY(connection->Execute("PRAGMA journal_mode = WAL"));
  return connection;
}

/// SQLite closes the file once the last statement is finalised.
Connection::~Connection() { sqlite3_close_v2(handle_); }

Result<Prepared> Connection::Prepare(std::string_view sql) {
  if (stop_.stop_requested()) return Stopped();
  sqlite3_stmt* made = nullptr;
  const char* end = nullptr;
  if (sqlite3_prepare_v2(handle_, sql.data(), static_cast<int>(sql.size()), &made, &end) != SQLITE_OK)
    return LastError();
  Prepared statement(made);
  if (!statement || std::string_view(end, sql.end()).find_first_not_of("; \t\r\n") != std::string_view::npos)
    return Fail(ErrorKind::kFailed, "the SQL is not one statement");
  return statement;
}

Result<bool> Connection::Step(sqlite3_stmt* statement) {
  const int status = sqlite3_step(statement);
  if (status == SQLITE_ROW) return true;
  Result<bool> has_row = status == SQLITE_DONE ? Result<bool>(false) : LastError();
  sqlite3_reset(statement);
  return has_row;
}

Result<std::uint64_t> Connection::Execute(std::string_view sql) {
  return Run(LEVADA_TRY(Prepare(sql)).get());
}

Result<std::uint64_t> Connection::ExecuteEach(std::string_view sql,
                                              std::span<const sql::Parameter> parameters) {
  sqlite3_stmt* statement = LEVADA_TRY(prepared_.Get(sql, [&] { return Prepare(sql); }));
  const int count = sqlite3_bind_parameter_count(statement);
  LEVADA_CHECK(count > 0 && parameters.size() % static_cast<std::size_t>(count) == 0);
  std::uint64_t matched = 0;
  for (auto next = parameters.begin(); next != parameters.end();) {
    for (int place = 1; place <= count; ++place) {
      if (std::visit(Binder{statement, place}, *next++) != SQLITE_OK) return LastError();
    }
    matched += LEVADA_TRY(Run(statement));
  }
  return matched;
}

Result<std::vector<sql::TextRow>> Connection::Query(std::string_view sql) {
  const Prepared statement = LEVADA_TRY(Prepare(sql));
  std::vector<sql::TextRow> rows;
  while (LEVADA_TRY(Step(statement.get()))) {
    sql::TextRow& row = rows.emplace_back();
    for (int i = 0; i < sqlite3_column_count(statement.get()); ++i) {
      row.emplace_back();
      if (const unsigned char* text = sqlite3_column_text(statement.get(), i))
        row.back().emplace(reinterpret_cast<const char*>(text), sqlite3_column_bytes(statement.get(), i));
    }
  }
  return rows;
}

std::string Connection::CollationOf(const std::string& table, const std::string& column) const {
  const char* collation = nullptr;
  sqlite3_table_column_metadata(handle_, nullptr, table.c_str(), column.c_str(), nullptr, &collation, nullptr,
                                nullptr, nullptr);
  return collation == nullptr ? "" : collation;
}

Error Connection::LastError() {
  error_code_ = sqlite3_extended_errcode(handle_);
  if (stop_.stop_requested()) return Stopped();
  Error error = Fail(KindOfError(error_code_), "{} (error {})", sqlite3_errmsg(handle_), error_code_);
  if (error_code_ == SQLITE_FULL) return OfFullDisk(std::move(error));
  // Only a failed write is SQLITE_FULL. A file that cannot be made, grown or synced has a code of its own.
  const int primary = error_code_ & 0xFF;
  const int cause = primary == SQLITE_IOERR || primary == SQLITE_CANTOPEN ? sqlite3_system_errno(handle_) : 0;
  if (!IsDiskFull(cause)) return error;
  return OfFullDisk(
      Fail(ErrorKind::kFailed, "{}: {}", error.message(), std::generic_category().message(cause)));
}

Result<std::uint64_t> Connection::Run(sqlite3_stmt* statement) {
  const std::int64_t changes_before = sqlite3_total_changes64(handle_);
  std::uint64_t selected = 0;
  while (LEVADA_TRY(Step(statement))) ++selected;
  // The count of the last INSERT, UPDATE or DELETE outlasts other statements.
  if (sqlite3_total_changes64(handle_) == changes_before) return selected;
  return static_cast<std::uint64_t>(sqlite3_changes64(handle_));
}

/// Locks are not queued for, so only frequent tries get between the transactions of a busy writer.
bool Connection::WaitForLock(int attempts) const {
  constexpr std::chrono::milliseconds kPause{1};
  if (stop_.stop_requested() || attempts * kPause >= patience_) return false;
  std::this_thread::sleep_for(kPause);
  return true;
}

}  // namespace levada::sqlite
