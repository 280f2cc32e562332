#pragma once

#include <sys/socket.h>

namespace levada {

/// Fails whatever waits on the socket, from any thread, and has its closing reset the connection. After a
/// mere shutdown, a server that is sending rows may wait for a minute with its locks held.
inline void Sever(int socket) {
  const ::linger at_once{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  ::shutdown(socket, SHUT_RDWR);
}

}  // namespace levada
