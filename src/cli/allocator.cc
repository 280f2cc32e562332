#include "cli/allocator.h"

#include <malloc.h>

#include <chrono>
#include <cstdlib>

#include "base/pause.h"
#include "base/thread_pool.h"

namespace levada::cli {

/// Each batch takes and frees buffers of up to a few MB. By default malloc would hand those back to the
/// kernel and fault them in again every time. Larger ones, which only giant rows need, are still handed back.
void TuneAllocator() {
  ::mallopt(M_MMAP_THRESHOLD, 8 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 32 << 20);
  ::mallopt(M_TOP_PAD, 1 << 20);
  // Memory that is free in one arena is no use to another, and big buffers are taken too seldom to contend.
  ::mallopt(M_ARENA_MAX, static_cast<int>(1 + (UsableCores() / 2)));
  // So is memory in Arrow's own allocator, which is no faster and keeps ever more over the hours.
  ::setenv("ARROW_DEFAULT_MEMORY_POOL", "system", 0);
}

std::jthread StartTrimming() {
  return std::jthread([](const std::stop_token& stop) {
    while (Pause(std::chrono::seconds(30), stop)) ::malloc_trim(0);
  });
}

}  // namespace levada::cli
