#include "connectors/hudi/format/storage.h"

#include <arrow/buffer.h>
#include <arrow/filesystem/localfs.h>
#include <arrow/io/interfaces.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "connectors/hudi/format/arrow_calls.h"

namespace levada::hudi {
namespace {

/// Each table's lock keeps a file open, and a database may have more tables than the usual soft limit of
/// 1,024.
void AllowManyOpenFiles() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

std::string Parent(const std::string& path) { return std::filesystem::path(path).parent_path(); }

/// `.NAME` + `suffix`, beside `path`. Hudi's readers pass over such names.
std::string Hidden(const std::string& path, std::string_view suffix) {
  return fmt::format("{}/.{}{}", Parent(path), std::filesystem::path(path).filename().string(), suffix);
}

Result<void> Unlink(const std::string& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) return FailWithErrno("removing", path);
  return {};
}

}  // namespace

Storage::Storage() : files_(std::make_shared<arrow::fs::LocalFileSystem>()) {}

Result<std::vector<Storage::Entry>> Storage::List(const std::string& directory) const {
  arrow::fs::FileSelector selector;
  selector.base_dir = directory;
  selector.allow_not_found = true;
  std::vector<Entry> entries;
  for (const arrow::fs::FileInfo& info : LEVADA_TRY_ARROW(files_->GetFileInfo(selector))) {
    entries.emplace_back(info.base_name(), info.IsDirectory(), info.IsFile() ? info.size() : 0);
  }
  return entries;
}

Result<bool> Storage::Exists(const std::string& path) const {
  return LEVADA_TRY_ARROW(files_->GetFileInfo(path)).type() != arrow::fs::FileType::NotFound;
}

Result<std::string> Storage::Read(const std::string& path) const {
  const auto file = LEVADA_TRY(OpenToRead(path));
  const std::int64_t size = LEVADA_TRY_ARROW(file->GetSize());
  return LEVADA_TRY_ARROW(file->Read(size))->ToString();
}

Result<std::shared_ptr<arrow::io::RandomAccessFile>> Storage::OpenToRead(const std::string& path) const {
  return FromArrow(files_->OpenInputFile(path));
}

Result<std::shared_ptr<arrow::io::OutputStream>> Storage::OpenToWrite(const std::string& path) const {
  return FromArrow(files_->OpenOutputStream(path));
}

Result<void> Storage::Write(const std::string& path, std::string_view contents) const {
  const auto file = LEVADA_TRY(OpenToWrite(path));
  LEVADA_TRY(FromArrow(file->Write(contents)).While("writing {}", path));
  return FromArrow(file->Close());
}

Result<void> Storage::Remove(const std::string& path) const {
  LEVADA_TRY(Unlink(Hidden(path, ".crc")));
  return Unlink(path);
}

Result<void> Storage::RemoveTree(const std::string& directory) const {
  return LEVADA_TRY(Exists(directory)) ? FromArrow(files_->DeleteDir(directory)) : Result<void>();
}

Result<void> Storage::MakeDirectory(const std::string& path, bool durable) const {
  if (LEVADA_TRY(Exists(path))) return {};
  LEVADA_TRY(MakeDirectory(Parent(path), durable));
  LEVADA_TRY_ARROW(files_->CreateDir(path, /*recursive=*/false));
  return durable ? Sync(Parent(path)) : Result<void>();
}

Result<void> Storage::Sync(const std::string& path) const { return SyncPath(path); }

Result<void> Storage::Publish(const std::string& draft, const std::string& path) const {
  if (::link(draft.c_str(), path.c_str()) != 0) return FailWithErrno("publishing", path);
  LEVADA_TRY(Sync(Parent(path)));
  return Unlink(draft);
}

Result<void> Storage::Replace(const std::string& path, std::string_view contents) const {
  const std::string draft = Hidden(path, ".new");
  LEVADA_TRY(Write(draft, contents));
  LEVADA_TRY(Sync(draft));
  LEVADA_TRY(Unlink(Hidden(path, ".crc")));  // A stale one would make Hadoop refuse the file.
  LEVADA_TRY_ARROW(files_->Move(draft, path));
  return Sync(Parent(path));
}

Result<std::optional<File>> Storage::TryLock(const std::string& path) const {
  AllowManyOpenFiles();
  if (!LEVADA_TRY(Exists(path))) LEVADA_TRY(Write(path, ""));
  File file = LEVADA_TRY(File::Open(path, O_RDWR));
  if (::flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0) return std::optional(std::move(file));
  if (errno == EWOULDBLOCK) return std::nullopt;
  return FailWithErrno("locking", path);
}

std::string Join(std::string_view directory, std::string_view name) {
  const bool needs_slash = !directory.empty() && !name.empty() && !directory.ends_with('/');
  return fmt::format("{}{}{}", directory, needs_slash ? "/" : "", name);
}

std::string RelativePath(const std::string& from, const std::string& to) {
  return std::filesystem::path(to).lexically_relative(from);
}

std::string ResolvePath(const std::string& from, const std::string& relative) {
  std::string path = (std::filesystem::path(from) / relative).lexically_normal();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

}  // namespace levada::hudi
