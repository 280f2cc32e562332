#pragma once

#include <csignal>
#include <initializer_list>

namespace levada {

/// Those that stop or reload the process, which one thread reads from a descriptor.
inline sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, number);
  return signals;
}

/// Calls `work` with them blocked, so that no thread which a library starts meanwhile is ever given one.
template <typename Work>
auto WithoutStopSignals(const Work& work) {
  const sigset_t stops = StopSignals();
  sigset_t before;
  ::pthread_sigmask(SIG_BLOCK, &stops, &before);
  auto outcome = work();
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return outcome;
}

}  // namespace levada
