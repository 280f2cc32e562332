#include "base/poll.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>

namespace levada {

bool WaitToRead(int first, int second, std::chrono::microseconds timeout) {
  std::array<pollfd, 2> watched{{{first, POLLIN, 0}, {second, POLLIN, 0}}};
  const auto seconds = std::chrono::floor<std::chrono::seconds>(timeout);
  const timespec limit{seconds.count(), std::chrono::nanoseconds(timeout - seconds).count()};
  return ::ppoll(watched.data(), watched.size(), &limit, nullptr) > 0 && watched[0].revents != 0;
}

void WidenPipe(int descriptor) {
  constexpr int kWidestPipe = 1 << 20;
  ::fcntl(descriptor, F_SETPIPE_SZ, kWidestPipe);
}

Result<Doorbell> Doorbell::Make() {
  const int descriptor = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (descriptor < 0) return FailWithErrno("creating", "an event descriptor");
  return Doorbell(File(descriptor, "an event descriptor"));
}

void Doorbell::Ring() const { ::eventfd_write(descriptor(), 1); }

void Doorbell::Silence() const {
  eventfd_t rings = 0;
  ::eventfd_read(descriptor(), &rings);
}

}  // namespace levada
