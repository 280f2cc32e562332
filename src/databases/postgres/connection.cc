#include "databases/postgres/connection.h"

#include <fcntl.h>
#include <libpq-fe.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <tuple>

#include "base/file.h"
#include "base/full_disk.h"
#include "base/log.h"
#include "base/patience.h"
#include "base/sever.h"
#include "base/strings.h"

namespace levada::postgres {
namespace {

/// Text then means the same on every server, and a slow sink may hold a scan back for as long as it needs to.
/// To compile a query of the catalog takes far longer than to run it.
constexpr std::string_view kSessionSettings =
    "SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD'; SET IntervalStyle = postgres;"
    "SET extra_float_digits = 3; SET bytea_output = hex; SET standard_conforming_strings = on;"
    "SET statement_timeout = 0; SET array_nulls = on; SET idle_in_transaction_session_timeout = 0;"
    "SET default_transaction_isolation = 'read committed';"
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name IN ('transaction_timeout', 'jit')";

/// Gives a condition that picks this session from pg_stat_activity. Its pid alone may be another's later.
constexpr std::string_view kIdentify =
    "SELECT format('pid = %s AND client_port = %s AND backend_start <= %L', pg_backend_pid(), "
    "coalesce(inet_client_port(), -1), clock_timestamp())";

constexpr std::string_view kDiskFull = "53100";

template <auto Free>
struct Freeing {
  void operator()(auto* pointer) const { Free(pointer); }
};

using Reply = std::unique_ptr<PGresult, Freeing<PQclear>>;

ErrorKind KindOfError(std::string_view state) {
  const auto is_among = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return state.starts_with(start); });
  };
  // The connection, a conflict of transactions, the server's shutdown or lack of connections, a lock, a
  // server that was made read-only.
  if (is_among({"08", "40", "57", "25006", "53300", "55P03"})) return ErrorKind::kTransient;
  if (is_among({"28", "42501"})) return ErrorKind::kConfig;
  return is_among({"22", "23502"}) ? ErrorKind::kBadData : ErrorKind::kFailed;
}

std::string_view FirstLine(const char* text) {
  const std::string_view all = text == nullptr ? "" : text;
  return all.substr(0, all.find('\n'));
}

std::vector<ResultField> FieldsOf(const PGresult* reply) {
  std::vector<ResultField> fields(static_cast<std::size_t>(PQnfields(reply)));
  for (int i = 0; ResultField& field : fields) {
    field = {PQfname(reply, i), PQftype(reply, i), PQfmod(reply, i)};
    ++i;
  }
  return fields;
}

std::uint64_t RowsOf(const Reply& reply) {
  return ParseNumber<std::uint64_t>(PQcmdTuples(reply.get())).value_or(0);
}

std::vector<sql::TextRow> TextRowsOf(const Reply& reply) {
  std::vector<sql::TextRow> rows;
  for (int i = 0; i < PQntuples(reply.get()); ++i) {
    sql::TextRow& row = rows.emplace_back();
    for (int field = 0; field < PQnfields(reply.get()); ++field) {
      row.emplace_back();
      if (PQgetisnull(reply.get(), i, field) == 0) row.back() = PQgetvalue(reply.get(), i, field);
    }
  }
  return rows;
}

/// The server answers so, and with no error, when asked to commit a transaction in which something failed.
Result<void> CheckNotRolledBack(std::string_view sql, const Reply& reply) {
  if (EqualsIgnoringCase(sql, "COMMIT") && std::string_view(PQcmdStatus(reply.get())) == "ROLLBACK")
    return Fail(ErrorKind::kFailed, "the transaction had failed, and was rolled back");
  return {};
}

/// Whether libpq's `line` says that no secure link can be agreed on, and not merely that one was cut.
bool IsTlsRefusal(std::string_view line) {
  constexpr auto kSigns =
      std::to_array<std::string_view>({"certificate", "private key file", "does not support SSL",
                                       " alert unknown ca", " alert protocol version"});
  // The host's name, before the cause, and a role's, in the server's own answer, may hold any word.
  const std::size_t cause = line.find(" failed: ");
  if (cause == std::string_view::npos || line.contains("FATAL")) return false;
  return std::ranges::any_of(kSigns,
                             [&](std::string_view sign) { return line.substr(cause).contains(sign); });
}

/// libpq gives no code for a failure to connect. A server that answers, and is not full, refuses the login.
Error Refusal(PGconn* handle, const char* const* names, const char* const* values) {
  // There is a line for each address that was tried, and a server's answer says more than a silence.
  const std::vector<std::string_view> lines = SplitList(PQerrorMessage(handle), '\n');
  const auto answer = std::ranges::find_if(lines, [](std::string_view line) {
    return line.contains("FATAL") || line.contains("fe_sendauth") || IsTlsRefusal(line);
  });
  const std::string_view message = answer != lines.end() ? *answer : FirstLine(PQerrorMessage(handle));
  // One that was starting or stopping may be ready again by the time of the ping.
  const bool is_passing = message.contains("too many") || message.contains("connection slots") ||
                          message.contains("the database system is") ||
                          message.contains("terminating connection");
  const bool is_refused = message.contains("FATAL") || PQconnectionNeedsPassword(handle) != 0;
  // A ping needs TLS too, and without it reports that nothing answers.
  if (IsTlsRefusal(message) || (is_refused && !is_passing && PQpingParams(names, values, 0) == PQPING_OK)) {
    return Fail(ErrorKind::kConfig, "{}", message)
        .Hint("check the database, the user, the password and the tls options");
  }
  return Fail(ErrorKind::kTransient, "{}", message)
      .Hint("check the host and the port, and that the server is running");
}

Result<Patience::Verdict> AskAfterSession(Connection& other, std::string_view identity) {
  const std::vector<sql::TextRow> rows = LEVADA_TRY(other.Query(
      fmt::format("SELECT pid, wait_event_type = 'Client' FROM pg_stat_activity WHERE {}", identity)));
  if (rows.empty()) return Patience::Verdict::kUnknown;
  if (rows[0][1] != "t") return Patience::Verdict::kWorking;
  std::ignore = other.Execute(fmt::format("SELECT pg_terminate_backend({})", rows[0][0].value_or("")));
  return Patience::Verdict::kStranded;
}

}  // namespace

struct Connection::Link {
  Error Explain(const PGresult* reply) {
    const char* state = PQresultErrorField(reply, PG_DIAG_SQLSTATE);
    error_code = state == nullptr ? "" : state;
    if (stop.stop_requested()) return Stopped();
    if (gave_up) return Silent(timeout);
    const bool is_lost = PQstatus(handle.get()) != CONNECTION_OK;
    if (state == nullptr) {
      return Fail(is_lost ? ErrorKind::kTransient : ErrorKind::kFailed, "{}",
                  FirstLine(PQerrorMessage(handle.get())));
    }
    std::string message(FirstLine(PQresultErrorField(reply, PG_DIAG_MESSAGE_PRIMARY)));
    // The rest of the place where a load failed quotes the row.
    if (const std::string_view place = FirstLine(PQresultErrorField(reply, PG_DIAG_CONTEXT));
        place.starts_with("COPY"))
      message += fmt::format(", at {}", place.substr(0, place.find(':')));
    Error error =
        Fail(is_lost ? ErrorKind::kTransient : KindOfError(error_code), "{} (error {})", message, error_code);
    if (message.contains("would be affected by row-level security")) {
      return std::move(error).Hint(
          "give the account BYPASSRLS; or set row_security=true, and the rows that a policy hides count as "
          "absent");
    }
    return error_code == kDiskFull ? OfFullDisk(std::move(error)) : error;
  }

  /// Waits for the socket, and takes in what has come. False if the connection is lost.
  bool Exchange(short events) {
    const auto* tls = static_cast<const SSL*>(PQsslStruct(handle.get(), "OpenSSL"));
    const int descriptor = socket->descriptor();
    const bool is_ready = (tls != nullptr && SSL_pending(tls) > 0) ||
                          WaitForSocket(descriptor, events, timeout) ||
                          (patience && patience->WaitOn(descriptor, events));
    if (!is_ready) {
      gave_up = true;
      Sever(descriptor);  // libpq then fails as for any lost connection.
    }
    return PQconsumeInput(handle.get()) == 1;
  }

  void Flush() {
    while (PQflush(handle.get()) == 1 && Exchange(POLLIN | POLLOUT)) {
    }
  }

  /// PQgetResult, which by itself would wait without end.
  PGresult* NextReply() {
    Flush();
    while (PQisBusy(handle.get()) == 1 && Exchange(POLLIN)) {
    }
    return PQgetResult(handle.get());
  }

  /// `reply` if it is no error. Otherwise the connection is made ready for the next statement.
  Result<Reply> Checked(PGresult* taken) {
    Reply reply(taken);
    const ExecStatusType status = PQresultStatus(taken);
    if (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE) return reply;
    Error error = Explain(taken);
    SkipReplies();
    return error;
  }

  void SkipReplies() {
    while (PQstatus(handle.get()) == CONNECTION_OK && Reply(NextReply())) {
    }
  }

  Result<void> Send(std::string_view sql) {
    if (sql.contains('\0')) return Fail(ErrorKind::kBadData, "PostgreSQL cannot take a NUL character");
    if (PQsendQuery(handle.get(), std::string(sql).c_str()) == 0) return Explain(nullptr);
    return {};
  }

  Result<Reply> Receive() { return Checked(NextReply()); }

  /// The last reply to what was sent.
  Result<Reply> Finish() {
    Reply last = LEVADA_TRY(Receive());
    while (PGresult* next = NextReply()) last = LEVADA_TRY(Checked(next));
    return last;
  }

  std::unique_ptr<PGconn, Freeing<PQfinish>> handle;
  std::unique_ptr<char, Freeing<PQfreemem>> row;
  bool awaits_header = false;
  std::string identity;  ///< What kIdentify gave.
  std::string error_code;
  std::stop_token stop;
  std::chrono::seconds timeout{};
  std::optional<Patience> patience;
  bool gave_up = false;

  /// A duplicate, since libpq closes its own descriptor on errors while another thread may be shutting the
  /// socket down.
  std::optional<File> socket;
  std::optional<std::stop_callback<std::function<void()>>> on_stop;
};

Result<Connection> Connection::Open(const Keywords& keywords, std::chrono::seconds timeout,
                                    const std::stop_token& stop) {
  Connection connection = LEVADA_TRY(OpenImpatient(keywords, timeout, stop));
  const std::string host = PQhost(connection.link_->handle.get());
  const std::string port = PQport(connection.link_->handle.get());
  Keywords same_server = keywords;
  same_server.insert(same_server.end(), {{"host", host}, {"port", port}});  // The last of a name counts.
  const auto ask = [same_server, timeout, stop,
                    identity = connection.link_->identity]() -> Result<Patience::Verdict> {
    Connection other = LEVADA_TRY(OpenImpatient(same_server, timeout, stop));
    return AskAfterSession(other, identity);
  };
  connection.link_->patience.emplace(fmt::format("{}:{}", host, port), timeout, ask);
  return connection;
}

Result<Connection> Connection::OpenImpatient(const Keywords& keywords, std::chrono::seconds timeout,
                                             const std::stop_token& stop) {
  std::vector<const char*> names{"client_encoding", "application_name"};
  std::vector<const char*> values{"UTF8", "levada"};
  for (const auto& [name, value] : keywords) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  values.push_back(nullptr);

  auto link = std::make_unique<Link>();
  link->stop = stop;
  link->timeout = timeout;
  link->handle.reset(PQconnectdbParams(names.data(), values.data(), 0));
  PGconn* handle = link->handle.get();
  if (stop.stop_requested()) return Stopped();
  if (PQstatus(handle) != CONNECTION_OK) return Refusal(handle, names.data(), values.data());
  PQsetnonblocking(handle, 1);
  PQsetNoticeProcessor(
      handle, [](void*, const char* notice) { log::Debug("{}", FirstLine(notice)); }, nullptr);

  const int socket = ::fcntl(PQsocket(handle), F_DUPFD_CLOEXEC, 0);
  if (socket < 0) return FailWithErrno("connecting to", PQhost(handle));
  link->socket.emplace(socket, PQhost(handle));
  link->on_stop.emplace(stop, [socket] { Sever(socket); });

  Connection connection(std::move(link));
  connection.link_->identity = LEVADA_TRY(connection.Query(fmt::format("{};{}", kSessionSettings, kIdentify)))
                                   .at(0)
                                   .at(0)
                                   .value_or("");
  return connection;
}

Connection::Connection(std::unique_ptr<Link> link) : link_(std::move(link)) {}
Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

const std::string& Connection::error_code() const { return link_->error_code; }

Result<std::uint64_t> Connection::Execute(std::string_view sql) {
  LEVADA_TRY(link_->Send(sql));
  const Reply reply = LEVADA_TRY(link_->Finish());
  LEVADA_TRY(CheckNotRolledBack(sql, reply));
  return RowsOf(reply);
}

Result<std::vector<sql::TextRow>> Connection::Query(std::string_view sql) {
  LEVADA_TRY(link_->Send(sql));
  return TextRowsOf(LEVADA_TRY(link_->Finish()));
}

Result<sql::Answers> Connection::QueryAll(std::span<const sql::Request> requests) {
  LEVADA_TRY(link_->Send(sql::Joined(requests)));
  sql::Answers answers;
  for (const sql::Request& request : requests) {
    Result<Reply> reply = &request == &requests.back() ? link_->Finish() : link_->Receive();
    if (!reply) return request.Blame(std::move(reply).error());
    LEVADA_TRY(CheckNotRolledBack(request.sql, *reply));
    answers.push_back(TextRowsOf(*reply));
  }
  return answers;
}

Result<std::vector<ResultField>> Connection::Describe(std::string_view select) {
  PGconn* handle = link_->handle.get();
  if (PQsendPrepare(handle, "", std::string(select).c_str(), 0, nullptr) == 0) return link_->Explain(nullptr);
  LEVADA_TRY(link_->Finish());
  if (PQsendDescribePrepared(handle, "") == 0) return link_->Explain(nullptr);
  return FieldsOf(LEVADA_TRY(link_->Finish()).get());
}

Result<std::vector<ResultField>> Connection::BeginScan(std::string_view shape, std::string_view select) {
  LEVADA_TRY(link_->Send(fmt::format("{}; COPY ({}\n) TO STDOUT (FORMAT binary)", shape, select)));
  const Reply described = LEVADA_TRY(link_->Receive());
  LEVADA_TRY(link_->Receive());
  link_->awaits_header = true;
  return FieldsOf(described.get());
}

Result<std::string_view> Connection::NextScanRow() {
  constexpr std::size_t kHeaderSize = 19;
  constexpr std::size_t kCountSize = 2;
  while (true) {
    char* bytes = nullptr;
    const int size = PQgetCopyData(link_->handle.get(), &bytes, /*async=*/1);
    link_->row.reset(bytes);
    if (size == 0 && link_->Exchange(POLLIN)) continue;
    if (size == 0 || size < -1) return link_->Explain(nullptr);
    if (size == -1) break;
    // The header comes with the first row. The trailer is a count alone.
    const std::size_t skipped = kCountSize + (std::exchange(link_->awaits_header, false) ? kHeaderSize : 0);
    if (std::cmp_greater(size, skipped)) return std::string_view(bytes + skipped, bytes + size);
  }
  LEVADA_TRY(link_->Finish());
  return std::string_view();
}

Result<void> Connection::SkipScan() {
  while (!LEVADA_TRY(NextScanRow()).empty()) {
  }
  return {};
}

Result<std::uint64_t> Connection::Load(std::string_view sql, std::span<const std::string_view> data) {
  constexpr std::size_t kPiece = 64 << 10;
  PGconn* handle = link_->handle.get();
  LEVADA_TRY(link_->Send(sql));
  LEVADA_TRY(link_->Receive());
  bool is_sent = true;
  for (const std::string_view bytes : data) {
    for (std::size_t at = 0; is_sent && at < bytes.size(); at += kPiece) {
      is_sent = PQputCopyData(handle, bytes.data() + at,
                              static_cast<int>(std::min(kPiece, bytes.size() - at))) == 1;
      link_->Flush();
    }
  }
  if (PQputCopyEnd(handle, is_sent ? nullptr : "not all was sent") != 1) return link_->Explain(nullptr);
  return RowsOf(LEVADA_TRY(link_->Finish()));
}

}  // namespace levada::postgres
