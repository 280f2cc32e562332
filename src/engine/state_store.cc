#include "engine/state_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "engine/checkpoint_json.h"
#include "engine/saved_position.h"

namespace levada {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{4} << 30;

std::set<std::string> HashesOf(const Checkpoint& checkpoint) {
  std::set<std::string> hashes;
  for (const auto& [name, blob] : checkpoint.blobs) hashes.insert(blob->hash);
  return hashes;
}

std::string CheckpointPath(const std::string& directory) { return directory + "/checkpoint.json"; }
std::string BlobDirectory(const std::string& directory) { return directory + "/blobs"; }

bool IsAbsent(const std::string& path) { return ::access(path.c_str(), F_OK) != 0 && errno == ENOENT; }

Result<Checkpoint> Decode(std::string_view text, const std::string& directory) {
  return DecodeCheckpoint(text, [&](const std::string& hash) -> Result<std::string> {
    const std::string path = BlobDirectory(directory) + "/" + hash;
    if (IsAbsent(path))
      return Fail(ErrorKind::kBadData, "the saved position is damaged: {} is missing", path);
    return ReadFile(path, kMaxFileBytes);
  });
}

Error WithWayOut(Error error, const std::string& directory) {
  if (error.kind() == ErrorKind::kConfig) return std::move(error).Hint("run the levada that wrote it");
  if (error.kind() != ErrorKind::kBadData) return error;
  return std::move(error).Hint("restore {} from a backup; or {}", directory, kStartAfresh);
}

}  // namespace

Result<StateStore> StateStore::Open(const std::string& directory) {
  LEVADA_TRY(MakeDirectory(directory));
  File lock = LEVADA_TRY(File::Open(directory + "/lock", O_RDWR | O_CREAT));
  if (::flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return FailWithErrno("locking", lock.path());
    return Fail(ErrorKind::kFailed, "another levada is running this pipeline, and holds {}", lock.path())
        .Hint("stop that one first; to run both, give each a --name of its own");
  }
  StateStore store(directory, std::move(lock));
  LEVADA_TRY(MakeDirectory(BlobDirectory(directory)));
  return store;
}

Result<std::optional<Checkpoint>> StateStore::Peek(const std::string& directory) {
  const std::string path = CheckpointPath(directory);
  if (IsAbsent(path)) return std::nullopt;
  std::string text = LEVADA_TRY(ReadFile(path, kMaxFileBytes));
  while (true) {
    Result<Checkpoint> checkpoint = Decode(text, directory).While("loading {}", path);
    if (checkpoint) return *std::move(checkpoint);
    // The owner may have saved another meanwhile, and removed the blobs of this one.
    std::string again = LEVADA_TRY(ReadFile(path, kMaxFileBytes));
    if (again == text) return WithWayOut(std::move(checkpoint).error(), directory);
    text = std::move(again);
  }
}

Result<std::optional<Checkpoint>> StateStore::Load() {
  std::optional<Checkpoint> checkpoint = LEVADA_TRY(Peek(directory_));
  if (!checkpoint) return std::nullopt;
  saved_hashes_ = HashesOf(*checkpoint);
  RemoveUnusedBlobs();
  return checkpoint;
}

Result<void> StateStore::Save(const Checkpoint& checkpoint) {
  const std::string text = LEVADA_TRY(EncodeCheckpoint(checkpoint));
  for (const auto& [name, blob] : checkpoint.blobs) {
    if (saved_hashes_.contains(blob->hash)) continue;
    LEVADA_TRY(ReplaceFile(BlobDirectory(directory_) + "/" + blob->hash, blob->bytes));
  }
  LEVADA_TRY(ReplaceFile(CheckpointPath(directory_), text + "\n"));
  if (std::set<std::string> hashes = HashesOf(checkpoint); hashes != saved_hashes_) {
    saved_hashes_ = std::move(hashes);
    RemoveUnusedBlobs();
  }
  return {};
}

Result<void> StateStore::Erase() {
  const std::string path = CheckpointPath(directory_);
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) return FailWithErrno("removing", path);
  LEVADA_TRY(SyncPath(directory_));
  saved_hashes_.clear();
  RemoveUnusedBlobs();
  return {};
}

void StateStore::RemoveUnusedBlobs() const {
  // A blob that cannot be removed wastes only space, and is tried again at the next change.
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(BlobDirectory(directory_), ignored)) {
    if (!saved_hashes_.contains(entry.path().filename())) std::filesystem::remove(entry.path(), ignored);
  }
}

}  // namespace levada
