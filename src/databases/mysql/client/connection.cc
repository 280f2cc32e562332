#include "databases/mysql/client/connection.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <mutex>
#include <optional>

// Each of these relies on those before it.
#include <mysql.h>

#include <errmsg.h>
#include <ma_pvio.h>
#undef MARIADB_TLS  // ma_pvio.h hides the type that ma_tls.h defines.
#include <ma_tls.h>

#include "base/byte_buffer.h"
#include "base/file.h"
#include "base/full_disk.h"
#include "base/sever.h"
#include "databases/mysql/client/client_errors.h"
#include "databases/mysql/client/vigil.h"
#include "databases/mysql/client/wire.h"
#include "databases/statement_cache.h"

namespace levada::mysql {
namespace {

/// The largest event that a server can log, with room for its framing.
constexpr unsigned long kLargestPacket = (1UL << 30) + (1UL << 20);

/// The write timeout lets a slow sink hold the server back for as long as it needs to.
constexpr std::string_view kSessionSettings =
    "SET NAMES utf8mb4, SESSION character_set_results = NULL, time_zone = '+00:00', "
    "sql_mode = 'ALLOW_INVALID_DATES', autocommit = 1, completion_type = 'NO_CHAIN', "
    "net_write_timeout = 31536000, wait_timeout = 31536000, "
    "sql_select_limit = 18446744073709551615, sql_big_selects = 1";

template <auto Free>
struct Freeing {
  void operator()(auto* pointer) const { Free(pointer); }
};

bool IsLoopback(std::string_view host) {
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string_view::npos);
}

const char* OrNull(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

bool IsLocal(const ConnectOptions& options) { return !options.socket.empty() || IsLoopback(options.host); }

bool MustEncrypt(const ConnectOptions& options) {
  return options.tls == TlsMode::kOn || !options.tls_ca.empty() || !options.tls_cert.empty();
}

int AcceptAnyCertificate(MARIADB_TLS* tls, unsigned /*checks*/) {
  tls->pvio->mysql->net.tls_verify_status = 0;  // Else the connector acts on its own verdict after the login.
  return 0;
}

int CheckCertificateChain(MARIADB_TLS* tls, unsigned /*checks*/) {
  const long verdict = SSL_get_verify_result(static_cast<SSL*>(tls->ssl));
  if (verdict == X509_V_OK) return 0;
  tls->pvio->set_error(tls->pvio->mysql, CR_SSL_CONNECTION_ERROR, "HY000",
                       "the server's certificate is refused: %s", X509_verify_cert_error_string(verdict));
  return 1;
}

void ConfigureTls(MYSQL* handle, const ConnectOptions& options, bool wanted) {
  // Only with verification on does the connector refuse, before it logs in, a server that has no TLS.
  const auto required = static_cast<my_bool>(MustEncrypt(options));
  mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &required);
  if (!wanted) return;
  mysql_ssl_set(handle, OrNull(options.tls_key), OrNull(options.tls_cert), OrNull(options.tls_ca), nullptr,
                nullptr);
  if (options.tls_ca.empty()) {
    mysql_optionsv(handle, MARIADB_OPT_TLS_VERIFICATION_CALLBACK, &AcceptAnyCertificate);
  } else if (options.tls == TlsMode::kVerifyCa) {
    mysql_optionsv(handle, MARIADB_OPT_TLS_VERIFICATION_CALLBACK, &CheckCertificateChain);
  }
}

void Configure(MYSQL* handle, const ConnectOptions& options) {
  const auto seconds = static_cast<unsigned>(options.timeout.count());
  const unsigned protocol = options.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
  const unsigned no_local_files = 0;
  mysql_options(handle, MYSQL_OPT_CONNECT_TIMEOUT, &seconds);
  mysql_options(handle, MYSQL_OPT_READ_TIMEOUT, &seconds);
  mysql_options(handle, MYSQL_OPT_WRITE_TIMEOUT, &seconds);
  mysql_options(handle, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &no_local_files);
  mysql_options(handle, MYSQL_OPT_MAX_ALLOWED_PACKET, &kLargestPacket);
  mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_optionsv(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "levada");
  if (!MustEncrypt(options) && !IsLocal(options)) {
    // The methods left out send the password as it is.
    mysql_optionsv(handle, MARIADB_OPT_RESTRICTED_AUTH,
                   "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519,parsec");
  }
}

/// Has the kernel notice a server that vanishes in the middle of a long query.
void KeepAlive(int socket, std::chrono::seconds timeout) {
  const int on = 1;
  const int probes = 3;
  const int interval = std::max(1, static_cast<int>(timeout.count()) / (probes + 1));
  ::setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  ::setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &interval, sizeof interval);
  ::setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &interval, sizeof interval);
  ::setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &probes, sizeof probes);
}

using Prepared = std::unique_ptr<MYSQL_STMT, Freeing<mysql_stmt_close>>;

std::vector<ResultField> Described(const MYSQL_FIELD* first, unsigned count) {
  std::vector<ResultField> fields;
  for (const MYSQL_FIELD& field : std::span(first, count)) {
    fields.push_back({.type = static_cast<std::uint8_t>(field.type),
                      .is_unsigned = (field.flags & UNSIGNED_FLAG) != 0,
                      .nullable = (field.flags & NOT_NULL_FLAG) == 0,
                      .collation = field.charsetnr,
                      .decimals = field.decimals,
                      .length = field.length,
                      .name = field.name});
  }
  return fields;
}

}  // namespace

struct Connection::Session {
  Error LastError() { return Explain(mysql_errno(handle.get()), mysql_error(handle.get())); }
  Error LastError(MYSQL_STMT* of) { return Explain(mysql_stmt_errno(of), mysql_stmt_error(of)); }

  Error Explain(unsigned code, std::string_view message) {
    error_code = code;
    if (stop.stop_requested()) return Stopped();
    if (vigil && vigil->gave_up()) return Silent(timeout);
    Error error = Fail(KindOfError(code), "{} (error {})", message, code);
    return IsOfFullDisk(code) ? OfFullDisk(std::move(error)) : error;
  }

  Result<Prepared> Prepare(std::string_view sql) {
    Prepared statement(mysql_stmt_init(handle.get()));
    if (mysql_stmt_prepare(statement.get(), sql.data(), sql.size()) != 0) return LastError(statement.get());
    return statement;
  }

  /// Reads the result that the server has begun to give.
  Result<void> ReadRows(const std::function<void(std::span<const std::string_view>)>& visit) {
    if (const std::unique_ptr<MYSQL_RES, Freeing<mysql_free_result>> result{mysql_use_result(handle.get())}) {
      fields = Described(mysql_fetch_fields(result.get()), mysql_num_fields(result.get()));
      std::vector<std::string_view> values(fields.size());
      while (MYSQL_ROW row = mysql_fetch_row(result.get())) {
        const unsigned long* lengths = mysql_fetch_lengths(result.get());
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = {row[i], lengths[i]};
        visit(values);
      }
    }
    if (mysql_errno(handle.get()) != 0) return LastError();
    return {};
  }

  Result<void> Connect(const ConnectOptions& options, bool tls) {
    handle.reset(mysql_init(nullptr));
    Configure(handle.get(), options);
    ConfigureTls(handle.get(), options, tls);
    const char* host = options.socket.empty() ? options.host.c_str() : nullptr;
    if (mysql_real_connect(handle.get(), host, options.user.c_str(), options.password.c_str(), nullptr,
                           options.port, OrNull(options.socket),
                           CLIENT_FOUND_ROWS | CLIENT_MULTI_STATEMENTS) == nullptr) {
      return LastError();
    }
    return {};
  }

  std::optional<Vigil> vigil;  ///< Outlives the handle, whose closing may wait.
  std::unique_ptr<MYSQL, Freeing<mysql_close>> handle;
  Prepared scan;
  std::vector<ResultField> fields;
  sql::StatementCache<Prepared> prepared;
  ServerVersion version;
  std::string identity;  ///< What kIdentifySession gave.
  unsigned error_code = 0;
  std::stop_token stop;
  std::chrono::seconds timeout{};

  /// A duplicate, since the connector closes its own descriptor on errors while another thread may be
  /// shutting the socket down.
  std::optional<File> socket;
  std::optional<std::stop_callback<std::function<void()>>> on_stop;
};

std::string ConnectOptions::Address() const {
  if (!socket.empty()) return socket;
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

Result<Connection> Connection::Open(const ConnectOptions& options, const std::stop_token& stop) {
  Connection connection = LEVADA_TRY(OpenImpatient(options, stop));
  const auto ask = [options, stop, identity = connection.session_->identity]() -> Result<Patience::Verdict> {
    Connection other = LEVADA_TRY(OpenImpatient(options, stop));
    return AskAfterSession(other, identity);
  };
  MYSQL* handle = connection.session_->handle.get();
  connection.session_->vigil.emplace(mysql_get_socket(handle),
                                     Patience(options.Address(), options.timeout, ask));
  mysql_optionsv(handle, MARIADB_OPT_IO_WAIT, &Vigil::Wait);
  return connection;
}

Result<Connection> Connection::OpenImpatient(const ConnectOptions& options, const std::stop_token& stop) {
  static std::once_flag initialised;
  std::call_once(initialised, [] { mysql_library_init(0, nullptr, nullptr); });

  auto session = std::make_unique<Session>();
  session->stop = stop;
  session->timeout = options.timeout;
  const bool automatic = options.tls == TlsMode::kAuto && !MustEncrypt(options);
  const bool local = IsLocal(options);
  Result<void> connected = session->Connect(options, MustEncrypt(options) || (automatic && !local));
  if (!connected && automatic && local && MayWantTls(session->error_code)) {
    const unsigned code = session->error_code;
    if (session->Connect(options, true)) {
      connected = {};
    } else {
      session->error_code = code;
    }
  }
  if (!connected) {
    return AdviseOnConnecting(std::move(connected).error(), session->error_code)
        .While("connecting to {}", options.Address());
  }

  MYSQL* handle = session->handle.get();
  session->version = ServerVersion::Parse(mysql_get_server_info(handle));
  const int socket = ::fcntl(mysql_get_socket(handle), F_DUPFD_CLOEXEC, 0);
  if (socket < 0) return FailWithErrno("connecting to", options.Address());
  session->socket.emplace(socket, options.Address());
  session->on_stop.emplace(stop, [socket] { Sever(socket); });
  KeepAlive(socket, options.timeout);

  Connection connection(std::move(session));
  const std::string_view time_limit =
      connection.version().mariadb ? "max_statement_time" : "max_execution_time";
  // The server's default may be to read what is not committed.
  const auto answers =
      LEVADA_TRY(connection.QueryAll({{{fmt::format("{}, {} = 0", kSessionSettings, time_limit)},
                                       {"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"},
                                       {kIdentifySession}}}));
  connection.session_->identity = answers.back().at(0).at(0);
  return connection;
}

Connection::Connection(std::unique_ptr<Session> session) : session_(std::move(session)) {}
Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

const ServerVersion& Connection::version() const { return session_->version; }
bool Connection::encrypted() const { return mysql_get_ssl_cipher(session_->handle.get()) != nullptr; }
unsigned Connection::error_code() const { return session_->error_code; }
std::span<const ResultField> Connection::fields() const { return session_->fields; }
std::uint64_t Connection::matched_rows() const { return mysql_affected_rows(session_->handle.get()); }
int Connection::socket() const { return session_->socket->descriptor(); }

Result<void> Connection::Execute(std::string_view sql) {
  return ForEachRow(sql, [](std::span<const std::string_view>) {});
}

Result<std::vector<Connection::Row>> Connection::Query(std::string_view sql) {
  std::vector<Row> rows;
  LEVADA_TRY(ForEachRow(
      sql, [&](std::span<const std::string_view> row) { rows.emplace_back(row.begin(), row.end()); }));
  return rows;
}

Result<Connection::Row> Connection::QueryRow(std::string_view sql) {
  std::vector<Row> rows = LEVADA_TRY(Query(sql));
  if (rows.size() != 1) return Fail(ErrorKind::kFailed, "{} gave {} rows, not one", sql, rows.size());
  return std::move(rows.front());
}

Result<void> Connection::ForEachRow(std::string_view sql,
                                    const std::function<void(std::span<const std::string_view>)>& visit) {
  MYSQL* handle = session_->handle.get();
  if (mysql_real_query(handle, sql.data(), sql.size()) != 0) return session_->LastError();
  return session_->ReadRows(visit);
}

Result<void> Connection::ForEachRow(
    std::span<const sql::Request> requests,
    const std::function<void(std::size_t, std::span<const std::string_view>)>& visit) {
  MYSQL* handle = session_->handle.get();
  const std::string script = sql::Joined(requests);
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const int failure =
        i == 0 ? mysql_real_query(handle, script.data(), script.size()) : mysql_next_result(handle);
    Result<void> read = failure != 0 ? session_->LastError() : session_->ReadRows(std::bind_front(visit, i));
    if (!read) return requests[i].Blame(std::move(read).error());
  }
  return {};
}

Result<std::vector<std::vector<Connection::Row>>> Connection::QueryAll(
    std::span<const sql::Request> requests) {
  std::vector<std::vector<Row>> answers(requests.size());
  LEVADA_TRY(ForEachRow(requests, [&](std::size_t request, std::span<const std::string_view> row) {
    answers[request].emplace_back(row.begin(), row.end());
  }));
  return answers;
}

Result<std::uint64_t> Connection::ExecuteBound(std::string_view sql, std::string_view values) {
  const MYSQL_STMT* statement =
      LEVADA_TRY(session_->prepared.Get(sql, [&] { return session_->Prepare(sql); }));
  ByteBuffer request;
  request.AppendValue(static_cast<std::uint32_t>(statement->stmt_id));
  request.AppendValue(std::uint8_t{CURSOR_TYPE_NO_CURSOR});
  request.AppendValue(std::uint32_t{1});  // How many times to run it.
  request.Append(values);
  LEVADA_TRY(SendCommand(COM_STMT_EXECUTE, request.view()));
  ByteReader reply(LEVADA_TRY(ReadPacket()).substr(1));
  return ReadPacked(reply);
}

Result<std::vector<ResultField>> Connection::BeginScan(std::string_view sql) {
  MYSQL* handle = session_->handle.get();
  session_->scan = LEVADA_TRY(session_->Prepare(sql));
  MYSQL_STMT* scan = session_->scan.get();
  if (mysql_stmt_execute(scan) != 0) return session_->LastError(scan);
  // NextScanRow takes the packets whole, to decode them on another thread, so the connector must not wait for
  // them.
  scan->state = MYSQL_STMT_FETCH_DONE;
  handle->status = MYSQL_STATUS_READY;
  return Described(mariadb_stmt_fetch_fields(scan), mysql_stmt_field_count(scan));
}

Result<std::string_view> Connection::NextScanRow() {
  const std::string_view packet = LEVADA_TRY(ReadPacket());
  if (packet.front() == '\0') return packet;
  session_->scan.reset();
  return std::string_view();
}

Result<void> Connection::SkipScan() {
  while (!LEVADA_TRY(NextScanRow()).empty()) {
  }
  return {};
}

Result<void> Connection::SendCommand(std::uint8_t command, std::string_view payload) {
  MYSQL* handle = session_->handle.get();
  constexpr my_bool kLeaveReply = 1;
  if (handle->methods->db_command(handle, static_cast<enum_server_command>(command), payload.data(),
                                  payload.size(), kLeaveReply, nullptr) != 0) {
    return session_->LastError();
  }
  return {};
}

Result<std::string_view> Connection::ReadPacket() {
  MYSQL* handle = session_->handle.get();
  const unsigned long length = mysql_net_read_packet(handle);
  if (length == packet_error) [[unlikely]]
    return session_->LastError();
  return std::string_view(reinterpret_cast<const char*>(handle->net.read_pos), length);
}

bool Connection::HasBufferedInput() const {
  const MARIADB_PVIO* transport = session_->handle->net.pvio;
  if (transport == nullptr) return true;  // Closed: reading reports that.
  if (transport->cache != nullptr && transport->cache_pos < transport->cache + transport->cache_size)
    return true;
  const auto* tls = static_cast<const MARIADB_TLS*>(transport->ctls);
  return tls != nullptr && SSL_has_pending(static_cast<const SSL*>(tls->ssl)) != 0;
}

void Connection::SetReadTimeout(std::chrono::seconds timeout) {
  mysql_optionsv(session_->handle.get(), MARIADB_OPT_IO_WAIT, nullptr);
  session_->vigil.reset();
  MARIADB_PVIO* transport = session_->handle->net.pvio;
  transport->methods->set_timeout(transport, PVIO_READ_TIMEOUT, static_cast<int>(timeout.count()));
}

}  // namespace levada::mysql
