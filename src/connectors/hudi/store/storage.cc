#include "connectors/hudi/store/storage.h"

#include <map>
#include <mutex>
#include <tuple>

#include "base/random_token.h"
#include "connectors/hudi/store/leases.h"
#include "connectors/hudi/store/volume.h"
#include "model/checkpoint.h"

namespace levada::hudi {
namespace {

constexpr std::chrono::milliseconds kLeastLease(100);
constexpr std::chrono::hours kMostLease(1);

Result<Storage::Lock> LockOnDisk(const std::string& path) {
  std::optional<File> file = LEVADA_TRY(TryLockFile(path));
  return file ? Storage::Lock(std::make_shared<File>(*std::move(file))) : Storage::Lock();
}

}  // namespace

/// S3 or HDFS, which is reached on first use.
class Storage::Store {
 public:
  Store(storage::Location location, std::chrono::milliseconds lease, std::string spill_directory)
      : location_(std::move(location)), lease_(lease), spill_directory_(std::move(spill_directory)) {}

  [[nodiscard]] std::shared_ptr<Store> ForTask() const {
    auto store = std::make_shared<Store>(location_, lease_, "");
    store->needs_lease_ = false;
    return store;
  }

  Result<const Volume*> Reach() {
    const std::scoped_lock lock(mutex_);
    if (volume_) return volume_.get();
    const auto connect = location_.storage() == storage::Storage::kS3 ? ConnectToS3 : ConnectToHdfs;
    volume_ =
        LEVADA_TRY(connect(location_, [this] { return needs_lease_ ? leases_->Check() : Result<void>(); }));
    leases_.emplace(*volume_, lease_);
    return volume_.get();
  }

  // These need Reach first.
  Leases& leases() { return *leases_; }

  void Release() {
    volume_->Settle();
    leases_->Release();
    std::ignore = RemoveSpills();
  }

  /// Those of earlier owners too, which may have shared the directory.
  [[nodiscard]] Result<void> RemoveSpills() const {
    return spill_directory_.empty() ? Result<void>() : Disks().RemoveTree(spill_directory_ + "/hudi");
  }

  Result<std::string> SpillsOf(const std::string& scratch) {
    LEVADA_CHECK(!spill_directory_.empty());
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] = spills_.try_emplace(scratch);
    if (is_new) entry->second = fmt::format("{}/hudi/{}", spill_directory_, RandomToken());
    LEVADA_TRY(levada::MakeDirectory(entry->second));
    return entry->second;
  }

 private:
  const storage::Location location_;
  const std::chrono::milliseconds lease_;
  const std::string spill_directory_;
  bool needs_lease_ = true;

  std::mutex mutex_;
  std::unique_ptr<Volume> volume_;
  std::optional<Leases> leases_;
  std::map<std::string, std::string> spills_;
};

Storage::Storage() = default;

Storage Storage::ForTask(std::string scratch) const {
  Storage made;
  if (store_) made.store_ = store_->ForTask();
  made.task_scratch_ = std::move(scratch);
  return made;
}

Result<const Volume*> Storage::VolumeOf(const std::string& path) const {
  if (IsLocal(path)) return &Disks();
  LEVADA_CHECK(store_ != nullptr);
  return store_->Reach();
}

Result<std::vector<Storage::Entry>> Storage::List(const std::string& directory) const {
  return LEVADA_TRY(VolumeOf(directory))->List(directory, /*whole_tree=*/false);
}

Result<std::vector<Storage::Entry>> Storage::ListTree(const std::string& directory) const {
  return LEVADA_TRY(VolumeOf(directory))->List(directory, /*whole_tree=*/true);
}

Result<bool> Storage::Exists(const std::string& path) const {
  return LEVADA_TRY(VolumeOf(path))->Exists(path);
}

Result<std::string> Storage::Read(const std::string& path) const {
  std::optional<std::string> contents = LEVADA_TRY(ReadIfThere(path));
  if (!contents) return NoSuchFile(path);
  return *std::move(contents);
}

Result<std::optional<std::string>> Storage::ReadIfThere(const std::string& path) const {
  return LEVADA_TRY(VolumeOf(path))->Read(path);
}

Result<std::shared_ptr<arrow::io::RandomAccessFile>> Storage::OpenToRead(const std::string& path) const {
  return LEVADA_TRY(VolumeOf(path))->OpenToRead(path);
}

Result<std::shared_ptr<arrow::io::OutputStream>> Storage::OpenToWrite(const std::string& path) const {
  return LEVADA_TRY(VolumeOf(path))->OpenToWrite(path);
}

Result<std::shared_ptr<arrow::io::OutputStream>> Storage::OpenToStage(const std::string& staged,
                                                                      const std::string& path) const {
  return LEVADA_TRY(VolumeOf(path))->OpenToStage(staged, path);
}

Result<void> Storage::Adopt(const std::string& staged, const std::string& path) const {
  return LEVADA_TRY(VolumeOf(path))->Adopt(staged, path);
}

Result<void> Storage::Revoke(const std::string& path) const {
  return LEVADA_TRY(VolumeOf(path))->Revoke(path);
}

Result<void> Storage::Write(const std::string& path, std::string_view contents) const {
  return LEVADA_TRY(VolumeOf(path))->Write(path, contents);
}

Result<void> Storage::Remove(const std::string& path) const { return RemoveAll({&path, 1}); }

Result<void> Storage::RemoveAll(std::span<const std::string> paths) const {
  return paths.empty() ? Result<void>() : LEVADA_TRY(VolumeOf(paths.front()))->Remove(paths);
}

Result<void> Storage::RemoveTree(const std::string& directory) const {
  return LEVADA_TRY(VolumeOf(directory))->RemoveTree(directory);
}

Result<void> Storage::MakeDirectory(const std::string& path, bool durable) const {
  return LEVADA_TRY(VolumeOf(path))->MakeDirectory(path, durable);
}

Result<void> Storage::Sync(const std::string& path) const { return LEVADA_TRY(VolumeOf(path))->Sync(path); }

Result<void> Storage::Publish(const std::string& draft, const std::string& path) const {
  return LEVADA_TRY(VolumeOf(path))->Publish(draft, path);
}

Result<void> Storage::Replace(const std::string& path, std::string_view contents) const {
  return LEVADA_TRY(VolumeOf(path))->Replace(path, contents);
}

Result<Storage::Version> Storage::Fetch(const std::string& path) const {
  return LEVADA_TRY(VolumeOf(path))->Fetch(path);
}

Result<std::string> Storage::Swap(const std::string& path, const std::string& tag,
                                  std::string_view contents) const {
  std::optional<std::string> next = LEVADA_TRY(LEVADA_TRY(VolumeOf(path))->Swap(path, tag, contents));
  if (!next) return ChangedByAnother(path);
  return *std::move(next);
}

Result<Storage::Lock> Storage::TryLockPipeline(const std::string& path) const {
  if (IsLocal(path)) return LockOnDisk(path);
  LEVADA_TRY(VolumeOf(path));
  if (!LEVADA_TRY(store_->leases().TakePipeline(path))) return Lock();
  Lock lock(store_.get(), [store = store_](const void*) { store->Release(); });
  LEVADA_TRY(store_->RemoveSpills());
  return lock;
}

Result<Storage::Lock> Storage::TryLockTable(const std::string& table_path) const {
  if (IsLocal(table_path)) return LockOnDisk(fmt::format("{}/.hoodie/{}/lock", table_path, kOwnDirectory));
  // It is released with the pipeline's.
  const bool is_held = LEVADA_TRY(store_->leases().TakeTable(table_path + "/.hoodie/.locks/table_lock.json"));
  return is_held ? Lock(store_) : Lock();
}

Result<std::string> Storage::LocalScratch(const std::string& scratch) const {
  if (task_scratch_.empty() && !IsLocal(scratch)) return store_->SpillsOf(scratch);
  std::string local = task_scratch_.empty() ? scratch : Join(task_scratch_, Blob::Make(scratch)->hash);
  LEVADA_TRY(MakeDirectory(local));
  return local;
}

void StorageOptions::Declare(OptionSet& options) { location_.Declare(options); }

void StorageOptions::DeclareLease(OptionSet& options) {
  options.Add("lease", &lease_, "In S3 and HDFS, how long a writer that died keeps the next one waiting.");
}

Result<Storage> StorageOptions::StorageFor(const std::string& path, std::string spill_directory) const {
  const bool is_s3 = path.starts_with("s3");
  if (!is_s3 && location_.has_s3_options()) {
    return Fail(ErrorKind::kConfig,
                "endpoint, region and the keys are options of a table in S3, as in hudi:s3://bucket/path");
  }
  Storage made;
  if (IsLocal(path)) return made;
  if (lease_ < kLeastLease || lease_ > kMostLease)
    return Fail(ErrorKind::kConfig, "lease is from 100ms to 1h");
  storage::Location location = is_s3 ? location_ : storage::Location(storage::Storage::kHdfs);
  LEVADA_TRY(location.SetUrl(LEVADA_TRY(Url::Parse(std::string(SplitPath(path).first) + "/"))));
  if (!spill_directory.empty()) spill_directory = LEVADA_TRY(WholePath(spill_directory));
  made.store_ = std::make_shared<Storage::Store>(std::move(location), lease_, std::move(spill_directory));
  return made;
}

}  // namespace levada::hudi
