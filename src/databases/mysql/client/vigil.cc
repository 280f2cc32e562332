#include "databases/mysql/client/vigil.h"

#include <poll.h>

#include <cerrno>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

namespace levada::mysql {
namespace {

struct Vigils {
  std::mutex mutex;
  std::map<int, Vigil*> by_socket;
};

Vigils& AllVigils() {
  static Vigils vigils;
  return vigils;
}

Vigil* VigilOver(int socket) {
  auto& [mutex, by_socket] = AllVigils();
  const std::scoped_lock lock(mutex);
  const auto found = by_socket.find(socket);
  return found == by_socket.end() ? nullptr : found->second;
}

}  // namespace

Vigil::Vigil(int socket, Patience patience) : socket_(socket), patience_(std::move(patience)) {
  auto& [mutex, by_socket] = AllVigils();
  const std::scoped_lock lock(mutex);
  by_socket[socket] = this;
}

Vigil::~Vigil() {
  auto& [mutex, by_socket] = AllVigils();
  const std::scoped_lock lock(mutex);
  // The connector closes its socket on an error, and another session may have had the number since.
  if (const auto found = by_socket.find(socket_); found != by_socket.end() && found->second == this)
    by_socket.erase(found);
}

int Vigil::Wait(int socket, char is_read, int milliseconds) {
  const short events = is_read != 0 ? POLLIN : POLLOUT;
  if (WaitForSocket(socket, events, std::chrono::milliseconds(milliseconds))) return 1;
  if (Vigil* vigil = VigilOver(socket); vigil != nullptr && !vigil->gave_up_) {
    if (vigil->patience_.WaitOn(socket, events)) return 1;
    vigil->gave_up_ = true;
  }
  errno = ETIMEDOUT;
  return 0;
}

Result<Patience::Verdict> AskAfterSession(Connection& other, const std::string& identity) {
  const std::vector<Connection::Row> rows = LEVADA_TRY(
      other.Query("SELECT ID, COMMAND = 'Sleep' OR STATE IN ('Sending to client', 'Receiving from client', "
                  "'Writing to net', 'Reading from net') FROM information_schema.PROCESSLIST WHERE " +
                  identity));
  if (rows.empty()) return Patience::Verdict::kUnknown;
  if (rows[0].at(1) != "1") return Patience::Verdict::kWorking;
  std::ignore = other.Execute("KILL " + rows[0][0]);
  return Patience::Verdict::kStranded;
}

}  // namespace levada::mysql
