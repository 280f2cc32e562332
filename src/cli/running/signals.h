#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "base/file.h"
#include "base/result.h"

namespace levada::cli {

/// What signals ask of the process. HUP has two meanings: from a terminal that closes it is a stop, unless
/// the process runs under nohup, and from anyone else a reload.
class Signals {
 public:
  enum class Request : std::uint8_t { kNothing, kStop, kHangUp, kReload };

  /// Makes INT, TERM and HUP, in this thread and all that it starts, into something to read.
  static Result<Signals> Catch();

  /// Call Next when this is readable, or when `terminal` hangs up.
  [[nodiscard]] int descriptor() const { return signals_.descriptor(); }
  [[nodiscard]] int terminal() const { return terminal_ ? terminal_->descriptor() : -1; }

  Request Next();

 private:
  using Clock = std::chrono::steady_clock;

  explicit Signals(File signals) : signals_(std::move(signals)) {}

  /// Whether the terminal has gone since the last call.
  bool NoticeClosing();

  File signals_;
  std::optional<File> terminal_;  ///< The controlling one, until it closes.
  bool outlives_terminal_ = false;
  std::optional<Clock::time_point> closed_at_;
  std::optional<Clock::time_point> hup_at_;
};

}  // namespace levada::cli
