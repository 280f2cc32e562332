#include "connectors/files/journal.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "base/strings.h"
#include "connectors/files/task_group.h"
#include "engine/checkpoint_json.h"
#include "engine/damage.h"
#include "engine/identity.h"

namespace levada::files {
namespace {

constexpr std::size_t kEpochDigits = 10;
constexpr std::size_t kTermLength = kEpochDigits + 1 + Journal::kTokenDigits;

/// An owner that has written no record after so many listings has died.
constexpr int kMostUnsettledListings = 40;
constexpr std::chrono::milliseconds kListAgain{25};

constexpr std::string_view kMarkEnding = ".owner";
constexpr std::string_view kRecordEnding = ".commit";

/// Empty for a name that starts with none.
std::string_view TermOf(std::string_view name) {
  const bool has_term = name.size() > kTermLength && name[kEpochDigits] == '-' && name[kTermLength] == '.' &&
                        ParseNumber<std::uint64_t>(name.substr(0, kEpochDigits));
  return name.substr(0, has_term ? kTermLength : 0);
}

std::string_view LatestTerm(std::span<const std::string> names) {
  std::string_view latest;
  for (const std::string& name : names) latest = std::max(latest, TermOf(name));
  return latest;
}

/// Empty if there is none.
std::string LatestRecord(std::span<const std::string> names) {
  std::string latest;
  for (const std::string& name : names) {
    if (!TermOf(name).empty() && name.ends_with(kRecordEnding)) latest = std::max(latest, name);
  }
  return latest;
}

std::string BlobName(std::string_view term, std::string_view hash) {
  return fmt::format("{}.{}.blob", term, hash);
}

/// One that says nothing if `name` is empty.
Result<CommitRecord> ReadRecord(const Store& store, const std::string& folder, const std::string& name) {
  if (name.empty()) return CommitRecord();
  const std::string path = folder + "/" + name;
  return AdviseOnDamage(CommitRecord::Decode(LEVADA_TRY(store.Read(path)))).While("reading {}", path);
}

/// `name` is that of `record`.
Result<std::optional<Checkpoint>> CheckpointOf(const CommitRecord& record, const Store& store,
                                               const std::string& folder, const std::string& name) {
  if (record.checkpoint.empty()) return std::nullopt;
  const auto load = [&](const std::string& hash) {
    return store.Read(folder + "/" + BlobName(TermOf(name), hash));
  };
  return LEVADA_TRY(
      AdviseOnDamage(DecodeCheckpoint(record.checkpoint, load)).While("reading {}/{}", folder, name));
}

}  // namespace

Journal::Journal(const Store& store, ThreadPool& pool, std::string root, std::string folder,
                 std::string token, bool locks)
    : store_(store),
      pool_(pool),
      root_(std::move(root)),
      folder_(std::move(folder)),
      drafts_folder_(folder_ + "/drafts"),
      token_(std::move(token)),
      locks_(locks) {
  LEVADA_CHECK(token_.size() == kTokenDigits);
}

std::string Journal::FolderFor(const std::string& root, std::string_view pipeline) {
  return root + ".levada/" + DirectoryNameFor(pipeline);
}

/// The owner removes each record once it has written the next. So the one that a listing shows may be gone by
/// the time that it is read, and a store that does not list in one instant may show neither. And until a
/// new owner has written its own, the last one may have come too late to count.
Result<std::optional<Checkpoint>> Journal::Peek(const Store& store, const std::string& folder) {
  std::string failed_at;
  for (int unsettled = 0;;) {
    const std::vector<std::string> names = LEVADA_TRY(store.List(folder));
    const std::string name = LatestRecord(names);
    if (TermOf(name) != LatestTerm(names) && ++unsettled < kMostUnsettledListings) {
      std::this_thread::sleep_for(kListAgain);
      continue;
    }
    auto saved = [&]() -> Result<std::optional<Checkpoint>> {
      return CheckpointOf(LEVADA_TRY(ReadRecord(store, folder, name)), store, folder, name);
    }();
    if (saved || std::exchange(failed_at, name) == name) return saved;
  }
}

Result<Journal::Recovered> Journal::Recover(Position position) {
  if (!lock_) lock_ = LEVADA_TRY(store_.Occupy(folder_, locks_));
  LEVADA_TRY(store_.MakeFolder(drafts_folder_));
  LEVADA_TRY(StartTerm());

  const std::string name = LatestRecord(LEVADA_TRY(ListAsOwner()));
  Result<CommitRecord> found = ReadRecord(store_, folder_, name);
  const bool erases = position == Position::kErase;
  if (erases && !found && found.error().kind() == ErrorKind::kBadData) found = CommitRecord();
  CommitRecord record = LEVADA_TRY(std::move(found));
  if (erases) record.checkpoint.clear();
  std::optional<Checkpoint> checkpoint = LEVADA_TRY(CheckpointOf(record, store_, folder_, name));
  const std::vector<std::string> needless = LEVADA_TRY(Record(record, checkpoint));
  LEVADA_TRY(RollForward(record.drafts));
  LEVADA_TRY(Remove(folder_, needless));
  return Recovered{std::move(checkpoint), record.last_stamp};
}

bool Journal::IsOverthrown() const {
  const Result<std::vector<std::string>> names = store_.List(folder_);
  return names && !term_.empty() && !CheckOwner(*names);
}

std::string Journal::DraftName(std::int64_t stamp) const { return fmt::format("{}.{}", term_, stamp); }

std::string Journal::DraftPath(std::string_view name) const {
  return fmt::format("{}/{}", drafts_folder_, name);
}

Result<void> Journal::Commit(const Checkpoint& checkpoint, std::vector<Draft> drafts,
                             std::int64_t last_stamp) {
  const CommitRecord record{LEVADA_TRY(EncodeCheckpoint(checkpoint)), std::move(drafts), last_stamp};
  if (!record.drafts.empty()) LEVADA_TRY(store_.SyncFolder(drafts_folder_));
  const std::vector<std::string> needless = LEVADA_TRY(Record(record, checkpoint));
  LEVADA_TRY(Publish(record.drafts));
  return Remove(folder_, needless);
}

std::string Journal::PathOf(std::string_view name) const { return fmt::format("{}/{}", folder_, name); }

Result<void> Journal::StartTerm() {
  const std::vector<std::string> names = LEVADA_TRY(store_.List(folder_));
  if (!term_.empty()) LEVADA_TRY(CheckOwner(names));
  // A write that timed out may still land, so not even this process goes on in its old term.
  const std::string_view latest = std::max<std::string_view>(LatestTerm(names), term_);
  const std::uint64_t epoch = ParseNumber<std::uint64_t>(latest.substr(0, kEpochDigits)).value_or(0) + 1;
  term_ = fmt::format("{:0{}}-{}", epoch, kEpochDigits, token_);
  records_ = 0;
  blobs_.clear();
  return store_.Put(PathOf(term_).append(kMarkEnding), "");
}

Result<std::vector<std::string>> Journal::ListAsOwner() const {
  std::vector<std::string> names = LEVADA_TRY(store_.List(folder_));
  LEVADA_TRY(CheckOwner(names));
  // With the mark went whatever else this process had written, so its drafts cannot be trusted.
  if (!std::ranges::contains(names, std::string(term_).append(kMarkEnding))) {
    return Fail(ErrorKind::kFailed, "this process's claim to the pipeline is gone from {}", folder_);
  }
  return names;
}

Result<void> Journal::CheckOwner(std::span<const std::string> names) const {
  if (LatestTerm(names) <= term_) return {};
  return Fail(ErrorKind::kFailed, "another process has taken over this pipeline, as {} shows", folder_)
      .Hint("if both are meant to run, give each a name of its own");
}

Result<std::vector<std::string>> Journal::Record(const CommitRecord& record,
                                                 const std::optional<Checkpoint>& checkpoint) {
  std::set<std::string> blobs;
  if (checkpoint) {
    for (const auto& [role, blob] : checkpoint->blobs) {
      const std::string name = BlobName(term_, blob->hash);
      if (blobs.insert(name).second && !blobs_.contains(name))
        LEVADA_TRY(store_.Put(PathOf(name), blob->bytes));
    }
  }
  const std::string written = fmt::format("{}.{:012}{}", term_, ++records_, kRecordEnding);
  LEVADA_TRY(store_.Put(PathOf(written), LEVADA_TRY(record.Encode())));
  blobs_ = std::move(blobs);

  std::vector<std::string> needless = LEVADA_TRY(ListAsOwner());
  std::erase_if(needless, [&](const std::string& name) {
    const std::string_view term = TermOf(name);
    return term.empty() || name == written || blobs_.contains(name) ||
           (term == term_ && name.ends_with(kMarkEnding));
  });
  return needless;
}

Result<void> Journal::Publish(std::span<const Draft> drafts) const {
  std::set<std::string> folders;
  for (const Draft& draft : drafts) folders.insert(FolderOf(root_ + draft.target));
  TaskGroup tasks(pool_);
  for (const std::string& folder : folders)
    LEVADA_TRY(tasks.Start([this, &folder] { return store_.MakeFolder(folder); }));
  LEVADA_TRY(tasks.Wait());

  for (const Draft& draft : drafts) {
    LEVADA_TRY(tasks.Start([this, &draft]() -> Result<void> {
      const std::string target = root_ + draft.target;
      Result<void> moved = store_.Move(DraftPath(draft.name), target);
      // An old owner and a new one may both be publishing the same commit.
      if (moved || (!LEVADA_TRY(store_.Exists(DraftPath(draft.name))) && LEVADA_TRY(store_.Exists(target))))
        return {};
      return moved;
    }));
  }
  LEVADA_TRY(tasks.Wait());
  for (const std::string& folder : folders) {
    LEVADA_TRY(tasks.Start([this, &folder] { return store_.SyncFolder(folder); }));
  }
  return tasks.Wait();
}

Result<void> Journal::RollForward(std::span<const Draft> drafts) const {
  std::set<std::string> left;
  for (std::string& name : LEVADA_TRY(store_.List(drafts_folder_))) {
    if (!TermOf(name).empty() && TermOf(name) < term_) left.insert(std::move(name));
  }
  // A draft that is gone was published. Its reader may have taken it away since.
  std::vector<Draft> unpublished;
  std::set<std::string> folders;
  for (const Draft& draft : drafts) {
    if (left.erase(draft.name) != 0) unpublished.push_back(draft);
    folders.insert(FolderOf(root_ + draft.target));
  }
  LEVADA_TRY(Publish(unpublished));
  for (const std::string& folder : folders) {
    // Its reader may have taken that away too. In S3 the account need have no right to ask.
    Result<void> synced = store_.SyncFolder(folder);
    if (!synced && LEVADA_TRY(store_.Exists(folder))) return synced;
  }
  return Remove(drafts_folder_, std::vector(left.begin(), left.end()));
}

Result<void> Journal::Remove(const std::string& folder, std::span<const std::string> names) const {
  TaskGroup tasks(pool_);
  for (const std::string& name : names) {
    LEVADA_TRY(
        tasks.Start([this, path = fmt::format("{}/{}", folder, name)] { return store_.Remove(path); }));
  }
  return tasks.Wait();
}

}  // namespace levada::files
