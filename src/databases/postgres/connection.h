#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "databases/session.h"

namespace levada::postgres {

/// libpq's keywords and their values.
using Keywords = std::vector<std::pair<std::string, std::string>>;

struct ResultField {
  std::string name;
  std::uint32_t type = 0;  ///< That of a domain is its base type.
  int modifier = -1;
};

/// One session with a server, under the contract of sql::Session.
class Connection {
 public:
  /// After a silence of `timeout`, the connection is lost unless the server says that it is working.
  static Result<Connection> Open(const Keywords& keywords, std::chrono::seconds timeout,
                                 const std::stop_token& stop);

  Connection(Connection&&) noexcept;
  Connection& operator=(Connection&&) noexcept;
  ~Connection();

  /// The SQLSTATE of the last error.
  [[nodiscard]] const std::string& error_code() const;

  Result<std::uint64_t> Execute(std::string_view sql);
  Result<std::vector<sql::TextRow>> Query(std::string_view sql);
  Result<sql::Answers> QueryAll(std::span<const sql::Request> requests);

  /// The columns of a SELECT, which is not run.
  Result<std::vector<ResultField>> Describe(std::string_view select);

  /// Starts to copy out `select` in the binary format, and gives the columns of `shape`, a SELECT of no rows.
  /// The two are one transaction, so no table changes between them.
  Result<std::vector<ResultField>> BeginScan(std::string_view shape, std::string_view select);

  /// The next row of the scan, less its count of fields, valid until the next call. Empty after the last.
  Result<std::string_view> NextScanRow();

  /// Reads what is left of the scan, and throws it away.
  Result<void> SkipScan();

  Result<std::uint64_t> Load(std::string_view sql, std::span<const std::string_view> data);

 private:
  struct Link;

  explicit Connection(std::unique_ptr<Link> link);

  /// One that takes any silence of `timeout` for a lost connection.
  static Result<Connection> OpenImpatient(const Keywords& keywords, std::chrono::seconds timeout,
                                          const std::stop_token& stop);

  std::unique_ptr<Link> link_;
};

}  // namespace levada::postgres
