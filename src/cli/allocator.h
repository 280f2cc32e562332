#pragma once

#include <thread>

namespace levada::cli {

/// Call it first, before any other thread runs.
void TuneAllocator();

/// While the thread runs, free memory goes back to the kernel twice a minute. Otherwise a process would keep
/// every page that it ever touched, and seem to grow for hours. The thread has the caller's signal mask.
[[nodiscard]] std::jthread StartTrimming();

}  // namespace levada::cli
