#include "connectors/hudi/table/journal.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>

#include "base/guarded.h"
#include "engine/checkpoint_json.h"

namespace levada::hudi {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Intent, checkpoint, time, restoring, tables, dropped, earliest,
                                   overwritten)

namespace {

constexpr int kVersion = 1;

Result<Intent> DecodeIntent(std::string_view text) {
  try {
    const auto json = nlohmann::json::parse(text);
    if (json.at("version") != kVersion) return Fail(ErrorKind::kConfig, "a newer levada wrote it");
    return json.get<Intent>();
  } catch (const nlohmann::json::exception&) {
    return Fail(ErrorKind::kBadData, "it is damaged")
        .Hint("put it back from a backup, or remove it and the pipeline's tables to start over");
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
  if (!tag_.empty()) intent_ = LEVADA_TRY(DecodeIntent(file.contents).While("reading {}", IntentPath()));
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
  return DecodeCheckpoint(text, [this](const std::string& hash) { return storage_->Read(BlobPath(hash)); })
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
