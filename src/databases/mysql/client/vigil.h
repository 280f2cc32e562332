#pragma once

#include <string>

#include "base/patience.h"
#include "databases/mysql/client/connection.h"

namespace levada::mysql {

/// While it lives, a wait of the connector's that times out on `socket` goes on under `patience`.
class Vigil {
 public:
  Vigil(int socket, Patience patience);
  Vigil(const Vigil&) = delete;
  Vigil& operator=(const Vigil&) = delete;
  ~Vigil();

  [[nodiscard]] bool gave_up() const { return gave_up_; }

  /// For MARIADB_OPT_IO_WAIT, which passes nothing by which to find a session but its socket.
  static int Wait(int socket, char is_read, int milliseconds);

 private:
  int socket_;
  Patience patience_;
  bool gave_up_ = false;
};

/// Gives a condition that picks its own session from the process list. The id alone may be another's after a
/// restart.
inline constexpr const char* kIdentifySession =
    "SELECT CONCAT('ID = ', ID, ' AND HOST = x''', HEX(HOST), '''') FROM information_schema.PROCESSLIST"
    " WHERE ID = CONNECTION_ID()";

/// Asks through `other` after the session of that `identity`.
Result<Patience::Verdict> AskAfterSession(Connection& other, const std::string& identity);

}  // namespace levada::mysql
