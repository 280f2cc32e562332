#pragma once

#include <sys/socket.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/result.h"
#include "connectors/canal/protocol/requests.h"

namespace levada::canal {

using Clock = std::chrono::steady_clock;

/// An IPv4 or IPv6 address with its port.
struct Address {
  /// Of a name with both kinds, gives the IPv4 address, as Java does.
  static Result<Address> Resolve(const std::string& host, std::uint16_t port);

  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] std::string ToString() const;

  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
};

/// One client's connection. Calls fail with kStopped once either side has closed it.
class Socket {
 public:
  static Result<File> Listen(const Address& address);

  /// Whether no one listens there. It does not listen itself, so it keeps out no server that is just
  /// starting.
  static Result<bool> IsFree(const Address& address);

  /// Nothing if no connection is waiting.
  static Result<std::optional<Socket>> Accept(const File& listening);

  /// The client's address.
  [[nodiscard]] const std::string& peer() const { return file_.path(); }

  /// The next frame, which may be at most `limit` bytes long and must be whole within `patience`.
  Result<std::string> Receive(std::size_t limit, std::chrono::milliseconds patience);

  /// Sends the pieces from where they lie. Fails if the client takes nothing for as long as `patience`.
  Result<void> Send(std::span<const std::string_view> pieces, std::chrono::milliseconds patience) const;

  [[nodiscard]] bool HasHungUp() const;

  /// Wakes the calls that wait, from any thread. What has already come can still be received.
  void Shut() const;

 private:
  explicit Socket(File file) : file_(std::move(file)) {}

  /// Whether `events` happened, or the connection ended, before `deadline`.
  [[nodiscard]] bool Await(short events, Clock::time_point deadline) const;

  File file_;
  FrameReader frames_;
};

}  // namespace levada::canal
