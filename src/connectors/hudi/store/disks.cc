#include <arrow/buffer.h>
#include <arrow/filesystem/localfs.h>
#include <arrow/io/interfaces.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "connectors/hudi/store/arrow_calls.h"
#include "connectors/hudi/store/volume.h"

namespace levada::hudi {
namespace {

/// `.NAME` + `suffix`, beside `path`. Hudi's readers pass over such names.
std::string Hidden(const std::string& path, std::string_view suffix) {
  return fmt::format("{}/.{}{}", ParentOf(path), NameOf(path), suffix);
}

Result<void> Unlink(const std::string& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) return FailWithErrno("removing", path);
  return {};
}

/// A lock here lasts as long as its process, so no earlier owner can still be writing.
class DiskVolume final : public Volume {
 public:
  Result<Entries> List(const std::string& directory, bool whole_tree) const override {
    arrow::fs::FileSelector selector;
    selector.base_dir = directory;
    selector.allow_not_found = true;
    Entries entries;
    for (const arrow::fs::FileInfo& info : LEVADA_TRY_ARROW(files_->GetFileInfo(selector))) {
      entries.emplace_back(info.base_name(), info.IsDirectory(), info.IsFile() ? info.size() : 0);
    }
    return whole_tree ? Descend(directory, std::move(entries)) : entries;
  }

  Result<bool> Exists(const std::string& path) const override {
    return LEVADA_TRY_ARROW(files_->GetFileInfo(path)).type() != arrow::fs::FileType::NotFound;
  }

  Result<std::optional<std::string>> Read(const std::string& path) const override {
    const auto file = OpenToRead(path);
    if (!file && !LEVADA_TRY(Exists(path))) return std::nullopt;
    if (!file) return file.error();
    const std::int64_t size = LEVADA_TRY_ARROW((*file)->GetSize());
    return std::optional(LEVADA_TRY_ARROW((*file)->Read(size))->ToString());
  }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenToRead(const std::string& path) const override {
    return FromArrow(files_->OpenInputFile(path));
  }

  Result<std::shared_ptr<arrow::io::OutputStream>> OpenToWrite(const std::string& path) const override {
    return FromArrow(files_->OpenOutputStream(path));
  }

  Result<void> Adopt(const std::string& staged, const std::string& path) const override {
    return FromArrow(files_->Move(staged, path));
  }

  Result<void> Revoke(const std::string& /*path*/) const override { return {}; }

  Result<void> Write(const std::string& path, std::string_view contents) const override {
    const auto file = LEVADA_TRY(OpenToWrite(path));
    LEVADA_TRY(FromArrow(file->Write(contents)).While("writing {}", path));
    return FromArrow(file->Close());
  }

  Result<void> Remove(std::span<const std::string> paths) const override {
    for (const std::string& path : paths) {
      LEVADA_TRY(Unlink(Hidden(path, ".crc")));
      LEVADA_TRY(Unlink(path));
    }
    return {};
  }

  Result<void> RemoveTree(const std::string& directory) const override {
    return LEVADA_TRY(Exists(directory)) ? FromArrow(files_->DeleteDir(directory)) : Result<void>();
  }

  Result<void> MakeDirectory(const std::string& path, bool durable) const override {
    if (LEVADA_TRY(Exists(path))) return {};
    LEVADA_TRY(MakeDirectory(ParentOf(path), durable));
    LEVADA_TRY_ARROW(files_->CreateDir(path, /*recursive=*/false));
    return durable ? Sync(ParentOf(path)) : Result<void>();
  }

  Result<void> Sync(const std::string& path) const override { return SyncPath(path); }

  Result<void> Publish(const std::string& draft, const std::string& path) const override {
    if (::link(draft.c_str(), path.c_str()) != 0) return FailWithErrno("publishing", path);
    LEVADA_TRY(Sync(ParentOf(path)));
    return Unlink(draft);
  }

  Result<void> Replace(const std::string& path, std::string_view contents) const override {
    const std::string draft = Hidden(path, ".new");
    LEVADA_TRY(Write(draft, contents));
    LEVADA_TRY(Sync(draft));
    LEVADA_TRY(Unlink(Hidden(path, ".crc")));  // A stale one would make Hadoop refuse the file.
    LEVADA_TRY_ARROW(files_->Move(draft, path));
    return Sync(ParentOf(path));
  }

  Result<Storage::Version> Fetch(const std::string& path) const override {
    std::optional<std::string> contents = LEVADA_TRY(Read(path));
    return contents ? Storage::Version{*std::move(contents), kTag} : Storage::Version();
  }

  Result<std::optional<std::string>> Swap(const std::string& path, const std::string& /*tag*/,
                                          std::string_view contents) const override {
    LEVADA_TRY(Replace(path, contents));
    return std::optional<std::string>(kTag);
  }

 private:
  static constexpr const char* kTag = "locked";

  const std::shared_ptr<arrow::fs::FileSystem> files_ = std::make_shared<arrow::fs::LocalFileSystem>();
};

}  // namespace

const Volume& Disks() {
  static const DiskVolume kDisks;
  return kDisks;
}

Result<std::optional<File>> TryLockFile(const std::string& path) {
  ClaimDescriptors();  // A database may have more tables, each with a lock, than the usual limit of 1,024.
  if (!LEVADA_TRY(Disks().Exists(path))) LEVADA_TRY(Disks().Write(path, ""));
  File file = LEVADA_TRY(File::Open(path, O_RDWR));
  if (::flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0) return std::optional(std::move(file));
  if (errno == EWOULDBLOCK) return std::nullopt;
  return FailWithErrno("locking", path);
}

}  // namespace levada::hudi
