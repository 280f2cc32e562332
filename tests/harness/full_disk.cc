// A library to preload. Calls that take room under DISK_PATH fail with ENOSPC once the Gauge in the file
// DISK_GAUGE has run out. Reading, truncating and removing go on working, as they do on a full disk.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "preload.h"

namespace {

struct Gauge {
  std::atomic<std::int64_t> calls_left;  // Negative while there is plenty of room.
  std::atomic<std::int64_t> refusals;
};

Gauge& TheGauge() {
  static Gauge* const gauge = [] {
    const auto file = static_cast<int>(::syscall(SYS_openat, AT_FDCWD, std::getenv("DISK_GAUGE"), O_RDWR));
    void* shared = ::mmap(nullptr, sizeof(Gauge), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    ::close(file);
    return static_cast<Gauge*>(shared);
  }();
  return *gauge;
}

enum class Room { kEnough, kLast, kNone };

Room Take(const std::string& path) {
  if (!path.starts_with(std::getenv("DISK_PATH"))) return Room::kEnough;
  Gauge& gauge = TheGauge();
  std::int64_t left = gauge.calls_left;
  while (left > 0 && !gauge.calls_left.compare_exchange_weak(left, left - 1)) {
  }
  if (left != 0) return left == 1 ? Room::kLast : Room::kEnough;
  ++gauge.refusals;
  errno = ENOSPC;
  return Room::kNone;
}

Room Take(int descriptor) { return TheGauge().calls_left < 0 ? Room::kEnough : Take(PathOf(descriptor)); }

bool CannotMake(const char* path) { return ::access(path, F_OK) != 0 && Take(path) == Room::kNone; }

size_t PartOf(size_t count, Room room) { return room == Room::kLast ? (count + 1) / 2 : count; }

int Open(const char* path, int flags, va_list rest) {
  static const auto real = Real<decltype(open)>("open");
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
  return (flags & O_CREAT) != 0 && CannotMake(path) ? -1 : real(path, flags, mode);
}

}  // namespace

extern "C" {

ssize_t write(int descriptor, const void* bytes, size_t count) {
  static const auto real = Real<decltype(write)>("write");
  const Room room = Take(descriptor);
  return room == Room::kNone ? -1 : real(descriptor, bytes, PartOf(count, room));
}

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  static const auto real = Real<decltype(pwrite)>("pwrite");
  const Room room = Take(descriptor);
  return room == Room::kNone ? -1 : real(descriptor, bytes, PartOf(count, room), offset);
}

ssize_t pwrite64(int descriptor, const void* bytes, size_t count, off64_t offset) {
  return pwrite(descriptor, bytes, count, offset);
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int descriptor = Open(path, flags, rest);
  va_end(rest);
  return descriptor;
}

int open64(const char* path, int flags, ...) __attribute__((alias("open")));

int mkdir(const char* path, mode_t mode) noexcept {
  return CannotMake(path) ? -1 : Real<decltype(mkdir)>("mkdir")(path, mode);
}

int link(const char* from, const char* to) noexcept {
  return CannotMake(to) ? -1 : Real<decltype(link)>("link")(from, to);
}

int rename(const char* from, const char* to) noexcept {
  return CannotMake(to) ? -1 : Real<decltype(rename)>("rename")(from, to);
}

// Where blocks are allotted late, as on NFS, this is the first call to find that there are none.
int fsync(int descriptor) {
  return Take(descriptor) == Room::kNone ? -1 : Real<decltype(fsync)>("fsync")(descriptor);
}
}
