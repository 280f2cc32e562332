#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "databases/session.h"
#include "databases/statement_cache.h"

struct sqlite3;
struct sqlite3_stmt;

namespace levada::sqlite {

struct Finalize {
  void operator()(sqlite3_stmt* statement) const;
};

using Prepared = std::unique_ptr<sqlite3_stmt, Finalize>;

/// One connection to a file, under the contract of sql::Session.
class Connection {
 public:
  /// `patience` is how long a statement waits for a lock.
  static Result<std::unique_ptr<Connection>> Open(const std::string& path, bool creates,
                                                  std::chrono::milliseconds patience,
                                                  const std::stop_token& stop);

  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// The extended code of the last error.
  [[nodiscard]] int error_code() const { return error_code_; }

  /// `sql` must be one statement.
  Result<Prepared> Prepare(std::string_view sql);

  /// Runs a statement up to its next row, and says whether it has one.
  Result<bool> Step(sqlite3_stmt* statement);

  Result<std::uint64_t> Execute(std::string_view sql);
  Result<std::uint64_t> ExecuteEach(std::string_view sql, std::span<const sql::Parameter> parameters);
  Result<std::vector<sql::TextRow>> Query(std::string_view sql);

  /// Empty for a column of a view.
  [[nodiscard]] std::string CollationOf(const std::string& table, const std::string& column) const;

 private:
  Connection(std::chrono::milliseconds patience, std::stop_token stop)
      : patience_(patience), stop_(std::move(stop)) {}

  Error LastError();
  Result<std::uint64_t> Run(sqlite3_stmt* statement);
  [[nodiscard]] bool WaitForLock(int attempts) const;

  sqlite3* handle_ = nullptr;
  sql::StatementCache<Prepared> prepared_;
  std::chrono::milliseconds patience_;
  std::stop_token stop_;
  int error_code_ = 0;
};

}  // namespace levada::sqlite
