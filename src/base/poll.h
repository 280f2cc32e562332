#pragma once

#include <chrono>

#include "base/file.h"
#include "base/result.h"

namespace levada {

/// Waits until either descriptor is readable or `timeout` passes, and says whether the first is. -1 is none.
bool WaitToRead(int first, int second, std::chrono::microseconds timeout);

/// Gives a pipe the most room that an ordinary user may have, so that its two ends wake each other seldom. If
/// the descriptor is no pipe, or the system refuses, nothing changes.
void WidenPipe(int descriptor);

/// A descriptor that any thread can make readable, to wake one that waits on it.
class Doorbell {
 public:
  static Result<Doorbell> Make();

  void Ring() const;
  void Silence() const;
  [[nodiscard]] int descriptor() const { return file_.descriptor(); }

 private:
  explicit Doorbell(File file) : file_(std::move(file)) {}

  File file_;
};

}  // namespace levada
