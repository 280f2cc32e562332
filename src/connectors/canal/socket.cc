#include "connectors/canal/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>
#include <vector>

namespace levada::canal {
namespace {

void SwitchOn(const File& socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket.descriptor(), level, option, &on, sizeof on);
}

bool WouldBlock() { return errno == EAGAIN || errno == EINTR; }

double Seconds(std::chrono::milliseconds time) { return std::chrono::duration<double>(time).count(); }

Result<File> SocketFor(const Address& address) {
  std::string name = address.ToString();
  const int descriptor = ::socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (descriptor < 0) return FailWithErrno("listening on", name);
  File socket(descriptor, std::move(name));
  SwitchOn(socket, SOL_SOCKET, SO_REUSEADDR);
  return socket;
}

bool Bind(const File& socket, const Address& address) {
  return ::bind(socket.descriptor(), reinterpret_cast<const sockaddr*>(&address.storage), address.size) == 0;
}

}  // namespace

Result<Address> Address::Resolve(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found); error != 0)
    return Fail(ErrorKind::kConfig, "looking up {}: {}", host, ::gai_strerror(error));
  const addrinfo* chosen = found;
  while (chosen->ai_family != AF_INET && chosen->ai_next != nullptr) chosen = chosen->ai_next;
  Address address{.size = chosen->ai_addrlen};
  std::memcpy(&address.storage, chosen->ai_addr, address.size);
  ::freeaddrinfo(found);
  return address;
}

bool Address::is_loopback() const {
  const std::string text = ToString();
  return text.starts_with("127.") || text.starts_with("[::1]");
}

std::string Address::ToString() const {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getnameinfo(reinterpret_cast<const sockaddr*>(&storage), size, host.data(), host.size(), port.data(),
                port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return storage.ss_family == AF_INET6 ? fmt::format("[{}]:{}", host.data(), port.data())
                                       : fmt::format("{}:{}", host.data(), port.data());
}

Result<File> Socket::Listen(const Address& address) {
  File socket = LEVADA_TRY(SocketFor(address));
  if (Bind(socket, address) && ::listen(socket.descriptor(), SOMAXCONN) == 0) return socket;
  if (errno != EADDRINUSE) return FailWithErrno("listening on", socket.path());
  return FailWithErrno("listening on", socket.path())
      .Hint("stop what listens there, such as Canal itself, or choose another port (Canal's canal.port)");
}

Result<bool> Socket::IsFree(const Address& address) {
  const File socket = LEVADA_TRY(SocketFor(address));
  if (Bind(socket, address)) return true;
  if (errno == EADDRINUSE) return false;
  return FailWithErrno("listening on", socket.path());
}

Result<std::optional<Socket>> Socket::Accept(const File& listening) {
  Address peer;
  const int descriptor = ::accept4(listening.descriptor(), reinterpret_cast<sockaddr*>(&peer.storage),
                                   &peer.size, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (descriptor < 0) {
    if (WouldBlock() || errno == ECONNABORTED) return std::nullopt;
    return FailWithErrno("accepting a connection on", listening.path());
  }
  File socket(descriptor, peer.ToString());
  SwitchOn(socket, IPPROTO_TCP, TCP_NODELAY);
  SwitchOn(socket, SOL_SOCKET, SO_KEEPALIVE);
  return Socket(std::move(socket));
}

Result<std::string> Socket::Receive(std::size_t limit, std::chrono::milliseconds patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  std::array<char, 4096> bytes{};
  while (true) {
    if (std::optional<std::string> frame = LEVADA_TRY(frames_.Next(limit))) return *std::move(frame);
    // Clients write a frame's length and body apart, and an ack has no reply to carry TCP's acknowledgement.
    // Nagle's rule would hold their next write until that came, 40 ms later.
    SwitchOn(file_, IPPROTO_TCP, TCP_QUICKACK);
    if (!Await(POLLIN, deadline))
      return Fail(ErrorKind::kFailed, "it was idle for {:g} s", Seconds(patience));
    const ssize_t count = ::recv(file_.descriptor(), bytes.data(), bytes.size(), 0);
    if (count == 0 || (count < 0 && !WouldBlock())) return Stopped();
    if (count > 0) frames_.Append({bytes.data(), static_cast<std::size_t>(count)});
  }
}

Result<void> Socket::Send(std::span<const std::string_view> pieces,
                          std::chrono::milliseconds patience) const {
  std::vector<iovec> vectors;
  vectors.reserve(pieces.size());
  for (const std::string_view piece : pieces)
    vectors.push_back({const_cast<char*>(piece.data()), piece.size()});

  for (std::span<iovec> left = vectors; !left.empty();) {
    const msghdr message{.msg_iov = left.data(), .msg_iovlen = std::min<std::size_t>(left.size(), IOV_MAX)};
    const ssize_t count = ::sendmsg(file_.descriptor(), &message, MSG_NOSIGNAL);
    if (count < 0) {
      if (!WouldBlock()) return Stopped();
      if (Await(POLLOUT, Clock::now() + patience)) continue;
      return Fail(ErrorKind::kFailed, "it read nothing for {:g} s", Seconds(patience));
    }
    auto sent = static_cast<std::size_t>(count);
    for (; !left.empty() && sent >= left.front().iov_len; left = left.subspan(1))
      sent -= left.front().iov_len;
    if (sent > 0)
      left.front() = {static_cast<char*>(left.front().iov_base) + sent, left.front().iov_len - sent};
  }
  return {};
}

bool Socket::HasHungUp() const { return Await(POLLRDHUP, Clock::now()); }

void Socket::Shut() const { ::shutdown(file_.descriptor(), SHUT_RDWR); }

bool Socket::Await(short events, Clock::time_point deadline) const {
  pollfd watched{.fd = file_.descriptor(), .events = events};
  do {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (::poll(&watched, 1, static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX))) > 0)
      return true;
  } while (Clock::now() < deadline);
  return false;
}

}  // namespace levada::canal
