#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "base/result.h"

namespace levada {

/// Tells a slow statement from a dead link. Both are silent, and the kernel's probes do not help where a
/// proxy or a firewall answers them, so the server is asked, on a new connection, what the session is doing.
class Patience {
 public:
  enum class Verdict : std::uint8_t {
    kWorking,   ///< The session runs a statement, or waits for a lock.
    kStranded,  ///< It waited for its client. It has been ended, so that its locks are free.
    kUnknown,   ///< The server does not have it, as when a balancer chose another server.
  };

  /// An error of `ask` counts as kUnknown.
  Patience(std::string server, std::chrono::seconds timeout, std::function<Result<Verdict>()> ask);

  /// For a caller whose wait for poll's `events` has timed out. Waits on for as long as there is hope, and
  /// says whether the socket became ready.
  [[nodiscard]] bool WaitOn(int socket, short events) const;

 private:
  std::string server_;
  std::chrono::seconds timeout_;
  std::function<Result<Verdict>()> ask_;
};

/// Whether the socket became ready for poll's `events`, or failed, within `timeout`. A negative one is none.
bool WaitForSocket(int socket, short events, std::chrono::milliseconds timeout);

/// The kTransient error of a connection that was given up.
Error Silent(std::chrono::seconds timeout);

}  // namespace levada
