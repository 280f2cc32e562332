#include "engine/state_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "engine/checkpoint_json.h"

namespace levada {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{4} << 30;

std::set<std::string> HashesOf(const Checkpoint& checkpoint) {
  std::set<std::string> hashes;
  for (const auto& [name, blob] : checkpoint.blobs) hashes.insert(blob->hash);
  return hashes;
}

}  // namespace

Result<StateStore> StateStore::Open(const std::string& directory) {
  LEVADA_TRY(MakeDirectory(directory));
  File lock = LEVADA_TRY(File::Open(directory + "/lock", O_RDWR | O_CREAT));
  if (::flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return FailWithErrno("locking", lock.path());
    return Fail(ErrorKind::kFailed, "another levada is running this pipeline, and holds {}", lock.path())
        .Hint("stop that one, or give this one another --name");
  }
  StateStore store(directory, std::move(lock));
  LEVADA_TRY(MakeDirectory(store.BlobDirectory()));
  return store;
}

Result<std::optional<Checkpoint>> StateStore::Load() {
  if (::access(CheckpointPath().c_str(), F_OK) != 0 && errno == ENOENT) return std::nullopt;
  Result<Checkpoint> checkpoint = ReadCheckpoint().While("loading {}", CheckpointPath());
  if (!checkpoint) {
    const bool is_newer = checkpoint.error().kind() == ErrorKind::kConfig;
    return std::move(checkpoint)
        .error()
        .Hint("{}, or delete {} to start again from the beginning",
              is_newer ? "run the levada that wrote it" : "restore the directory from a backup", directory_);
  }
  saved_hashes_ = HashesOf(*checkpoint);
  RemoveUnusedBlobs();
  return *std::move(checkpoint);
}

Result<void> StateStore::Save(const Checkpoint& checkpoint) {
  const std::string text = LEVADA_TRY(EncodeCheckpoint(checkpoint));
  for (const auto& [name, blob] : checkpoint.blobs) {
    if (saved_hashes_.contains(blob->hash)) continue;
    LEVADA_TRY(ReplaceFile(BlobDirectory() + "/" + blob->hash, blob->bytes));
  }
  LEVADA_TRY(ReplaceFile(CheckpointPath(), text + "\n"));
  if (std::set<std::string> hashes = HashesOf(checkpoint); hashes != saved_hashes_) {
    saved_hashes_ = std::move(hashes);
    RemoveUnusedBlobs();
  }
  return {};
}

Result<Checkpoint> StateStore::ReadCheckpoint() const {
  return DecodeCheckpoint(
      LEVADA_TRY(ReadFile(CheckpointPath(), kMaxFileBytes)),
      [this](const std::string& hash) { return ReadFile(BlobDirectory() + "/" + hash, kMaxFileBytes); });
}

void StateStore::RemoveUnusedBlobs() const {
  // A blob that cannot be removed wastes only space, and is tried again at the next change.
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(BlobDirectory(), ignored)) {
    if (!saved_hashes_.contains(entry.path().filename())) std::filesystem::remove(entry.path(), ignored);
  }
}

}  // namespace levada
