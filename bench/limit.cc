// The limit for capture: how fast a server on this machine hands out its binlog, or a table, to a client
// that decodes nothing. Prints the number of events or rows.
//
//   limit PORT dump BINLOG_FILE
//   limit PORT scan DATABASE.TABLE...

#include <mysql.h>

// This header relies on the one above.
#include <mariadb_rpl.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

constexpr unsigned kFirstEventOffset = 4;
constexpr unsigned kStopAtEndOfLog = 1;

void Require(bool succeeded, MYSQL* server) {
  if (succeeded) return;
  std::fprintf(stderr, "limit: %s\n", mysql_error(server));
  std::exit(1);
}

size_t Scan(MYSQL* server, const std::string& table) {
  Require(mysql_query(server, ("SELECT * FROM " + table).c_str()) == 0, server);
  MYSQL_RES* result = mysql_use_result(server);
  size_t rows = 0;
  while (mysql_fetch_row(result) != nullptr) ++rows;
  mysql_free_result(result);
  return rows;
}

size_t Dump(MYSQL* server, const std::string& file) {
  const char* accept_checksums =
      "SET @master_binlog_checksum = @@global.binlog_checksum, "
      "@source_binlog_checksum = @@global.binlog_checksum";
  Require(mysql_query(server, accept_checksums) == 0, server);
  MARIADB_RPL* stream = mariadb_rpl_init(server);
  mariadb_rpl_optionsv(stream, MARIADB_RPL_FILENAME, file.c_str(), file.size());
  stream->start_position = kFirstEventOffset;
  stream->flags = kStopAtEndOfLog;
  Require(mariadb_rpl_open(stream) == 0, server);
  size_t events = 0;
  for (MARIADB_RPL_EVENT* event = nullptr; (event = mariadb_rpl_fetch(stream, event)) != nullptr;) ++events;
  return events;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("usage: limit PORT dump BINLOG_FILE | limit PORT scan DATABASE.TABLE...\n", stderr);
    return 2;
  }
  MYSQL* server = mysql_init(nullptr);
  const my_bool verify = 0;  // Otherwise the connector insists on TLS, which would slow the limit down.
  mysql_options(server, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify);
  mysql_options(server, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  const int port = std::atoi(argv[1]);
  Require(mysql_real_connect(server, "127.0.0.1", "root", "", nullptr, port, nullptr, 0) != nullptr, server);

  size_t count = 0;
  for (int i = 3; i < argc; ++i)
    count += std::string(argv[2]) == "scan" ? Scan(server, argv[i]) : Dump(server, argv[i]);
  Require(mysql_errno(server) == 0, server);
  std::printf("%zu\n", count);
}
