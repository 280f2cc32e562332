#include "base/patience.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <utility>

#include "base/log.h"

namespace levada {
namespace {

/// A server that is out of connections cannot be asked, and may well be working.
constexpr int kMostDoubts = 10;

constexpr int kSilencesPerWarning = 10;

}  // namespace

Patience::Patience(std::string server, std::chrono::seconds timeout, std::function<Result<Verdict>()> ask)
    : server_(std::move(server)), timeout_(timeout), ask_(std::move(ask)) {}

bool Patience::WaitOn(int socket, short events) const {
  for (int silences = 1, doubts = 0;; ++silences) {
    const Verdict verdict = ask_().value_or(Verdict::kUnknown);
    doubts = verdict == Verdict::kUnknown ? doubts + 1 : 0;
    if (verdict == Verdict::kStranded || doubts == kMostDoubts) return false;
    if (silences % kSilencesPerWarning == 0) {
      log::Warn("{} has spent {} s on one statement, or on waiting for its locks", server_,
                silences * timeout_.count());
    }
    if (WaitForSocket(socket, events, timeout_)) return true;
  }
}

bool WaitForSocket(int socket, short events, std::chrono::milliseconds timeout) {
  pollfd watched{.fd = socket, .events = events};
  const auto limit =
      static_cast<int>(std::min<std::int64_t>(timeout.count(), std::numeric_limits<int>::max()));
  return TEMP_FAILURE_RETRY(::poll(&watched, 1, limit)) != 0;
}

Error Silent(std::chrono::seconds timeout) {
  return Fail(ErrorKind::kTransient, "the connection has been silent for {} s", timeout.count())
      .Hint("check the network to the server, and any proxy on the way");
}

}  // namespace levada
