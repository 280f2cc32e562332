#include "cli/running/systemd.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdlib>

#include "base/file.h"

namespace levada::cli {

void TellSystemd(std::string_view notice) {
  const char* path = std::getenv("NOTIFY_SOCKET");
  if (path == nullptr) return;
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = std::string_view(path).copy(address.sun_path, sizeof address.sun_path);
  if (address.sun_path[0] == '@') address.sun_path[0] = '\0';  // An abstract name.
  const File socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), path);
  ::sendto(socket.descriptor(), notice.data(), notice.size(), 0, reinterpret_cast<const sockaddr*>(&address),
           offsetof(sockaddr_un, sun_path) + length);
}

}  // namespace levada::cli
