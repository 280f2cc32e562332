#include "connectors/hudi/table/journal.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>

#include "base/guarded.h"
#include "engine/checkpoint_json.h"
#include "engine/damage.h"

namespace levada::hudi {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Intent, checkpoint, time, restoring, tables, dropped, earliest,
                                   overwritten)

namespace {

constexpr int kVersion = 1;

/// A wrong time in an intent would have a start roll back commits that stand.
std::string ChecksumOf(nlohmann::json intent) {
  intent.erase("checksum");
  return Blob::Make(intent.dump())->hash;
}

std::string StepsToStartAfresh(std::string_view journal) {
  return fmt::format("put it back from a backup, or to start over remove the pipeline's tables and {}",
                     journal);
}

Result<Intent> DecodeIntent(std::string_view text) {
  try {
    const auto json = nlohmann::json::parse(text);
    if (json.at("version") != kVersion) return Fail(ErrorKind::kConfig, "a newer levada wrote it");
    if (json.at("checksum") != ChecksumOf(json))
      return Fail(ErrorKind::kBadData, "it is damaged: its checksum is wrong");
    return json.get<Intent>();
  } catch (const nlohmann::json::exception&) {
    return Fail(ErrorKind::kBadData, "it is damaged");
  }
}

}  // namespace

Result<Journal> Journal::Open(const Storage& storage, std::string directory) {
  LEVADA_TRY(storage.MakeDirectory(directory + "/blobs"));
  Storage::Lock lock = LEVADA_TRY(storage.TryLockPipeline(directory + "/lock"));
  if (!lock) {
    return Fail(ErrorKind::kFailed, "another levada is writing these tables, and holds {}/lock", directory)
        .Hint("stop it first");
  }
  Journal journal(storage, std::move(directory), std::move(lock));
  Result<void> taken = journal.TakeIntent();
  // The last owner's last request may have come between the reading and the writing.
  if (!taken && taken.error().kind() == ErrorKind::kTransient) taken = journal.TakeIntent();
  LEVADA_TRY(std::move(taken));
  for (const Storage::Entry& entry : LEVADA_TRY(storage.List(journal.BlobPath("")))) {
    journal.blobs_.insert(entry.name);
  }
  return journal;
}

Result<Journal> Journal::OpenToRead(const Storage& storage, std::string directory) {
  Journal journal(storage, std::move(directory), nullptr);
  LEVADA_TRY(journal.ReadIntent());
  return journal;
}

Result<void> Journal::ReadIntent() {
  Storage::Version file = LEVADA_TRY(storage_->Fetch(IntentPath()));
  tag_ = std::move(file.tag);
  if (tag_.empty()) return {};
  intent_ = LEVADA_TRY(AdviseOnDamage(DecodeIntent(file.contents), StepsToStartAfresh(directory_))
                           .While("reading {}", IntentPath()));
  return {};
}

/// In a store it is written again, so that a stalled owner can no longer replace it.
Result<void> Journal::TakeIntent() {
  LEVADA_TRY(ReadIntent());
  return IsLocal(directory_) ? Result<void>() : Save(intent_);
}

Result<void> Journal::Save(Intent intent) {
  tag_ = LEVADA_TRY(Guarded([&] {
    nlohmann::json json = intent;
    json["version"] = kVersion;
    json["owner"] = owner_;
    json["checksum"] = ChecksumOf(json);
    return storage_->Swap(IntentPath(), tag_, json.dump());
  }));
  intent_ = std::move(intent);
  return {};
}

Result<std::string> Journal::Encode(const Checkpoint& checkpoint) {
  for (const auto& [name, blob] : checkpoint.blobs) {
    if (blobs_.insert(blob->hash).second) LEVADA_TRY(storage_->Replace(BlobPath(blob->hash), blob->bytes));
  }
  return EncodeCheckpoint(checkpoint);
}

Result<Checkpoint> Journal::Decode(std::string_view text) const {
  const auto load = [this](const std::string& hash) { return storage_->Read(BlobPath(hash)); };
  return AdviseOnDamage(DecodeCheckpoint(text, load), StepsToStartAfresh(directory_))
      .While("reading {}", directory_);
}

Result<void> Journal::Sweep(const std::map<std::string, std::string>& checkpoints) {
  for (const std::string& hash : std::set(blobs_)) {
    const auto names_it = [&](const std::string& checkpoint) { return checkpoint.contains(hash); };
    if (names_it(intent_.checkpoint) || std::ranges::any_of(checkpoints | std::views::values, names_it))
      continue;
    LEVADA_TRY(storage_->Remove(BlobPath(hash)));
    blobs_.erase(hash);
  }
  sweep_at_ = blobs_.size() + kBlobsPerSweep;
  return {};
}

}  // namespace levada::hudi
