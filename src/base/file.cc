#include "base/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "base/full_disk.h"

namespace levada {

Result<File> File::Open(std::string path, int flags) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0600);
  if (descriptor < 0) return FailWithErrno("opening", path);
  return File(descriptor, std::move(path));
}

Result<File> File::Temporary(const std::string& directory) {
  LEVADA_TRY(MakeDirectory(directory));
  std::string path = directory + "/spill-XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return FailWithErrno("creating a spill file in", directory);
  ::unlink(path.c_str());
  return File(descriptor, std::move(path));
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Result<std::size_t> File::ReadAt(std::uint64_t offset, std::span<char> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        ::pread(descriptor_, into.data() + done, into.size() - done, static_cast<off_t>(offset + done)));
    if (count < 0) return FailWithErrno("reading", path_);
    if (count == 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

Result<void> File::WriteAt(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (count < 0) return FailWithErrno("writing", path_);
    bytes.remove_prefix(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
  return {};
}

Result<void> File::Sync() const {
  if (::fsync(descriptor_) != 0) return FailWithErrno("syncing", path_);
  return {};
}

Result<void> SyncPath(const std::string& path) { return LEVADA_TRY(File::Open(path, O_RDONLY)).Sync(); }

Result<void> MakeDirectory(const std::string& path) {
  std::error_code error;
  std::filesystem::path made = std::filesystem::absolute(path, error);
  std::filesystem::path existing = made;
  while (existing.has_relative_path() && !std::filesystem::exists(existing, error))
    existing = existing.parent_path();
  if (std::filesystem::create_directories(path, error)) {
    std::filesystem::permissions(path, std::filesystem::perms::owner_all, error);
  }
  if (error)
    return AdviseOnErrno(Fail(ErrorKind::kFailed, "creating {}: {}", path, error.message()), error.value());
  // A power cut would otherwise take a new directory away, with all that was synced in it.
  while (made != existing) {
    made = made.parent_path();
    LEVADA_TRY(SyncPath(made));
  }
  return {};
}

Result<std::string> ReadFile(const std::string& path, std::size_t limit) {
  const File file = LEVADA_TRY(File::Open(path, O_RDONLY));
  std::string contents;
  std::array<char, 1 << 16> block{};
  while (contents.size() <= limit) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(file.descriptor(), block.data(), block.size()));
    if (count < 0) return FailWithErrno("reading", path);
    if (count == 0) return contents;
    contents.append(block.data(), static_cast<std::size_t>(count));
  }
  return Fail(ErrorKind::kFailed, "{} is longer than the limit of {} bytes", path, limit);
}

Result<void> ReplaceFile(const std::string& path, std::string_view contents) {
  const File draft = LEVADA_TRY(File::Open(path + ".new", O_WRONLY | O_CREAT | O_TRUNC));
  LEVADA_TRY(draft.WriteAt(0, contents));
  LEVADA_TRY(draft.Sync());
  if (std::rename(draft.path().c_str(), path.c_str()) != 0) return FailWithErrno("replacing", path);
  const File directory = LEVADA_TRY(File::Open(std::filesystem::absolute(path).parent_path(), O_RDONLY));
  return directory.Sync();
}

std::size_t ClaimDescriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{.rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace levada
