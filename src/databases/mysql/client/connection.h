#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "databases/mysql/client/server_version.h"
#include "databases/request.h"

namespace levada::mysql {

enum class TlsMode : std::uint8_t {
  kAuto,  ///< On if the server is off this machine and offers it, or insists on it.
  kOff,
  kOn,
  kVerifyCa,  ///< On, and the certificate need not name the host, as those that MySQL makes itself do not.
};

struct ConnectOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 3306;
  std::string socket;  ///< If given, used in place of the host and port.
  std::string user;
  std::string password;
  TlsMode tls = TlsMode::kAuto;
  std::string tls_ca;  ///< If given, TLS is required and the server's certificate is verified.
  std::string tls_cert;
  std::string tls_key;
  std::chrono::seconds timeout{30};  ///< For connecting, and for noticing that the server is gone.

  /// "host:port" or the socket's path, for messages.
  [[nodiscard]] std::string Address() const;
};

/// A column of a result.
struct ResultField {
  std::uint8_t type = 0;  ///< The protocol's type code.
  bool is_unsigned = false;
  bool nullable = true;
  unsigned collation = 0;
  unsigned decimals = 0;
  std::uint64_t length = 0;  ///< The most bytes that a value takes as text.
  std::string name;
};

/// One session with a server. Results are not converted: a column's text comes in that column's character
/// set, and names and information_schema in UTF-8. The session's zone is UTC and it accepts any date.
/// A lost connection is kTransient and a refused privilege is kConfig. Used by one thread at a time.
class Connection {
 public:
  /// A row of text in which NULL reads as empty.
  using Row = std::vector<std::string>;

  /// Once `stop` is requested, every call on the connection fails at once with kStopped.
  static Result<Connection> Open(const ConnectOptions& options, const std::stop_token& stop = {});

  Connection(Connection&&) noexcept;
  Connection& operator=(Connection&&) noexcept;
  ~Connection();

  [[nodiscard]] const ServerVersion& version() const;
  [[nodiscard]] bool encrypted() const;

  /// The server's code for the last error.
  [[nodiscard]] unsigned error_code() const;

  Result<void> Execute(std::string_view sql);
  Result<std::vector<Row>> Query(std::string_view sql);

  /// The only row of a result.
  Result<Row> QueryRow(std::string_view sql);

  /// Calls `visit` for each row as it arrives. A NULL is a view of nullptr. It may only ask this connection
  /// for its fields().
  Result<void> ForEachRow(std::string_view sql,
                          const std::function<void(std::span<const std::string_view>)>& visit);

  /// Likewise for several statements, up to the first that fails, in one round trip. `visit` is
  /// also given the place of the row's statement among them.
  Result<void> ForEachRow(std::span<const sql::Request> requests,
                          const std::function<void(std::size_t, std::span<const std::string_view>)>& visit);

  /// The rows of each.
  Result<std::vector<std::vector<Row>>> QueryAll(std::span<const sql::Request> requests);

  /// Those of the last result that ForEachRow read.
  [[nodiscard]] std::span<const ResultField> fields() const;

  /// Of the last statement. An UPDATE counts the rows that it left as they were.
  [[nodiscard]] std::uint64_t matched_rows() const;

  /// Runs a statement that has no result with what a BoundValues has encoded, and returns the rows matched.
  /// The server keeps the latest few dozen statements prepared.
  Result<std::uint64_t> ExecuteBound(std::string_view sql, std::string_view values);

  /// Runs a query in the binary protocol, which unlike the text one does not round floats.
  Result<std::vector<ResultField>> BeginScan(std::string_view sql);

  /// The next row packet of the scan, valid until the next call; empty after the last. If the scan is left
  /// unfinished, the connection is good for nothing else.
  Result<std::string_view> NextScanRow();

  /// Reads what is left of the scan, and throws it away.
  Result<void> SkipScan();

  /// Sends a command of the protocol and leaves its replies to ReadPacket.
  Result<void> SendCommand(std::uint8_t command, std::string_view payload);

  /// The next packet, never empty, valid until the next call. An error packet becomes an Error.
  Result<std::string_view> ReadPacket();

  /// Whether bytes have been received that ReadPacket has not returned. If not, poll socket() for more.
  [[nodiscard]] bool HasBufferedInput() const;
  [[nodiscard]] int socket() const;

  /// Makes reads fail after this long without a byte, even if the server says that it is working.
  void SetReadTimeout(std::chrono::seconds timeout);

 private:
  struct Session;

  explicit Connection(std::unique_ptr<Session> session);

  /// One that takes any silence of `timeout` for a lost connection.
  static Result<Connection> OpenImpatient(const ConnectOptions& options, const std::stop_token& stop);

  std::unique_ptr<Session> session_;
};

}  // namespace levada::mysql
