#include "connectors/hudi/format/storage.h"

#include "connectors/hudi/format/timeline.h"
#include "connectors/hudi/store/volume.h"

namespace levada::hudi {
namespace {

Result<Storage::Lock> LockOnDisk(const std::string& path) {
  std::optional<File> file = LEVADA_TRY(TryLockFile(path));
  return file ? Storage::Lock(std::make_shared<File>(*std::move(file))) : Storage::Lock();
}

}  // namespace

Storage::Storage() = default;

Result<const Volume*> Storage::ToRead(const std::string& /*path*/) const { return &Disks(); }
Result<const Volume*> Storage::ToChange(const std::string& /*path*/) const { return &Disks(); }

Result<std::vector<Storage::Entry>> Storage::List(const std::string& directory) const {
  return LEVADA_TRY(ToRead(directory))->List(directory, /*whole_tree=*/false);
}

Result<std::vector<Storage::Entry>> Storage::ListTree(const std::string& directory) const {
  return LEVADA_TRY(ToRead(directory))->List(directory, /*whole_tree=*/true);
}

Result<bool> Storage::Exists(const std::string& path) const { return LEVADA_TRY(ToRead(path))->Exists(path); }

Result<std::string> Storage::Read(const std::string& path) const {
  std::optional<std::string> contents = LEVADA_TRY(ReadIfThere(path));
  if (!contents) return Fail(ErrorKind::kFailed, "there is no file {}", path);
  return *std::move(contents);
}

Result<std::optional<std::string>> Storage::ReadIfThere(const std::string& path) const {
  return LEVADA_TRY(ToRead(path))->Read(path);
}

Result<std::shared_ptr<arrow::io::RandomAccessFile>> Storage::OpenToRead(const std::string& path) const {
  return LEVADA_TRY(ToRead(path))->OpenToRead(path);
}

Result<std::shared_ptr<arrow::io::OutputStream>> Storage::OpenToWrite(const std::string& path) const {
  return LEVADA_TRY(ToChange(path))->OpenToWrite(path);
}

Result<void> Storage::Revoke(const std::string& path) const {
  return LEVADA_TRY(ToChange(path))->Revoke(path);
}

Result<void> Storage::Write(const std::string& path, std::string_view contents) const {
  return LEVADA_TRY(ToChange(path))->Write(path, contents);
}

Result<void> Storage::Remove(const std::string& path) const { return RemoveAll({&path, 1}); }

Result<void> Storage::RemoveAll(std::span<const std::string> paths) const {
  return paths.empty() ? Result<void>() : LEVADA_TRY(ToChange(paths.front()))->Remove(paths);
}

Result<void> Storage::RemoveTree(const std::string& directory) const {
  return LEVADA_TRY(ToChange(directory))->RemoveTree(directory);
}

Result<void> Storage::MakeDirectory(const std::string& path, bool durable) const {
  return LEVADA_TRY(ToRead(path))->MakeDirectory(path, durable);
}

Result<void> Storage::Sync(const std::string& path) const { return LEVADA_TRY(ToRead(path))->Sync(path); }

Result<void> Storage::Publish(const std::string& draft, const std::string& path) const {
  return LEVADA_TRY(ToChange(path))->Publish(draft, path);
}

Result<void> Storage::Replace(const std::string& path, std::string_view contents) const {
  return LEVADA_TRY(ToChange(path))->Replace(path, contents);
}

Result<Storage::Version> Storage::Fetch(const std::string& path) const {
  return LEVADA_TRY(ToRead(path))->Fetch(path);
}

Result<std::string> Storage::Swap(const std::string& path, const std::string& tag,
                                  std::string_view contents) const {
  std::optional<std::string> next = LEVADA_TRY(LEVADA_TRY(ToChange(path))->Swap(path, tag, contents));
  if (!next) return Fail(ErrorKind::kTransient, "another writer has changed {}", path);
  return *std::move(next);
}

Result<Storage::Lock> Storage::TryLockPipeline(const std::string& path) const { return LockOnDisk(path); }

Result<Storage::Lock> Storage::TryLockTable(const std::string& table_path) const {
  return LockOnDisk(fmt::format("{}/.hoodie/{}/lock", table_path, kOwnDirectory));
}

Result<std::optional<File>> Storage::TryLock(const std::string& path) const { return TryLockFile(path); }

Result<std::string> Storage::LocalScratch(const std::string& scratch) const {
  LEVADA_TRY(MakeDirectory(scratch));
  return scratch;
}

void StorageOptions::Declare(OptionSet& options) { location_.Declare(options); }

void StorageOptions::DeclareLease(OptionSet& options) {
  options.Add("lease", &lease_, "In S3 and HDFS, how long a writer that died keeps the next one waiting.");
}

Result<Storage> StorageOptions::StorageFor(const std::string& path, std::string /*spill_directory*/) const {
  if (!IsLocal(path)) return Fail(ErrorKind::kConfig, "{} is not on this machine", path);
  return Storage();
}

}  // namespace levada::hudi
