// A library to preload. It kills the process at the CRASH_AT-th call that changes a file whose path starts
// with CRASH_UNDER, counting from 1. A write that is hit leaves half of its bytes.

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string>

#include "preload.h"

namespace {

bool IsFatal(const std::string& path) {
  static std::atomic<long> left = std::atol(std::getenv("CRASH_AT"));
  return path.starts_with(std::getenv("CRASH_UNDER")) && --left == 0;
}

void Step(const char* path) {
  if (IsFatal(path)) ::kill(::getpid(), SIGKILL);
}

}  // namespace

extern "C" {

ssize_t write(int descriptor, const void* bytes, size_t count) {
  // Arrow writes a file in many small parts. Its first stands for them all.
  const bool is_fatal = ::lseek(descriptor, 0, SEEK_CUR) == 0 && IsFatal(PathOf(descriptor));
  const ssize_t written = Real<decltype(write)>("write")(descriptor, bytes, is_fatal ? count / 2 : count);
  if (is_fatal) ::kill(::getpid(), SIGKILL);
  return written;
}

// What was written outlives the process without this, so the step is kept and the wait is saved.
int fsync(int descriptor) {
  Step(PathOf(descriptor).c_str());
  return 0;
}

int link(const char* from, const char* to) noexcept {
  Step(to);
  return Real<decltype(link)>("link")(from, to);
}

int rename(const char* from, const char* to) noexcept {
  Step(to);
  return Real<decltype(rename)>("rename")(from, to);
}

int unlink(const char* path) noexcept {
  if (::access(path, F_OK) == 0) Step(path);
  return Real<decltype(unlink)>("unlink")(path);
}
}
