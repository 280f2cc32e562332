#include "connectors/hudi/write/key_index.h"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace levada::hudi {
namespace {

constexpr std::size_t kSlotsPerBlock = 32;
constexpr std::size_t kMostSlotBytes = sizeof(KeyHash) + sizeof(Whereabouts);
constexpr std::size_t kSlotsPerTransfer = 32 << 10;

/// Lets about one absent key in forty through to the disk.
constexpr std::size_t kKeysPerFilterWord = 7;

std::size_t FilterWord(KeyHash key, std::size_t words) {
  return static_cast<std::size_t>((static_cast<__uint128_t>(key.high) * words) >> 64);
}

std::uint64_t FilterBits(KeyHash key) {
  std::uint64_t bits = 0;
  for (int shift = 0; shift < 24; shift += 6) bits |= std::uint64_t{1} << ((key.low >> shift) % 64);
  return bits;
}

}  // namespace

class KeyIndex::RunWriter {
 public:
  RunWriter(File file, std::size_t most_slots, std::size_t slot_bytes)
      : run_{.file = std::move(file),
             .filter = std::vector<std::uint64_t>(1 + (most_slots / kKeysPerFilterWord))},
        slot_bytes_(slot_bytes) {}

  Result<void> Add(const char* slot) {
    const auto key = Load<KeyHash>(slot);
    if (run_.slots++ % kSlotsPerBlock == 0) run_.block_starts.push_back(key);
    run_.filter[FilterWord(key, run_.filter.size())] |= FilterBits(key);
    buffer_.append(slot, slot_bytes_);
    return run_.slots % kSlotsPerTransfer == 0 ? Flush() : Result<void>();
  }

  Result<Run> Finish() {
    LEVADA_TRY(Flush());
    return std::move(run_);
  }

 private:
  Result<void> Flush() {
    LEVADA_TRY(run_.file.WriteAt((run_.slots * slot_bytes_) - buffer_.size(), buffer_));
    buffer_.clear();
    return {};
  }

  Run run_;
  std::size_t slot_bytes_;
  std::string buffer_;
};

class KeyIndex::RunReader {
 public:
  RunReader(const Run& run, std::size_t slot_bytes)
      : run_(run), slot_bytes_(slot_bytes), buffer_(kSlotsPerTransfer * slot_bytes) {}

  /// Null at the end. Valid until the next call.
  Result<const char*> Next() {
    if (next_ == run_.slots) return nullptr;
    if (next_ % kSlotsPerTransfer == 0) LEVADA_TRY(run_.file.ReadAt(next_ * slot_bytes_, buffer_));
    return &buffer_[(next_++ % kSlotsPerTransfer) * slot_bytes_];
  }

 private:
  const Run& run_;
  std::size_t slot_bytes_;
  std::vector<char> buffer_;
  std::size_t next_ = 0;
};

KeyIndex::KeyIndex(std::size_t rank_bytes, std::string spill_directory)
    : value_bytes_(offsetof(Whereabouts, rank) + rank_bytes),
      spill_directory_(std::move(spill_directory)),
      recent_(value_bytes_) {}

Whereabouts KeyIndex::Decode(const char* value) const {
  Whereabouts whereabouts;
  std::memcpy(static_cast<void*>(&whereabouts), value, value_bytes_);
  return whereabouts;
}

Result<std::optional<Whereabouts>> KeyIndex::Find(KeyHash key) const {
  if (const char* value = recent_.Find(key)) return Decode(value);
  for (const Run& run : runs_ | std::views::reverse) {
    if (std::optional<Whereabouts> found = LEVADA_TRY(FindIn(run, key))) return found;
  }
  return std::nullopt;
}

Result<std::optional<Whereabouts>> KeyIndex::FindIn(const Run& run, KeyHash key) const {
  if ((~run.filter[FilterWord(key, run.filter.size())] & FilterBits(key)) != 0) return std::nullopt;
  const auto blocks_before = std::ranges::upper_bound(run.block_starts, key) - run.block_starts.begin();
  if (blocks_before == 0) return std::nullopt;

  const std::size_t block_bytes = kSlotsPerBlock * recent_.slot_bytes();
  std::array<char, kSlotsPerBlock * kMostSlotBytes> block;
  const std::size_t size =
      LEVADA_TRY(run.file.ReadAt((blocks_before - 1) * block_bytes, {block.data(), block_bytes}));
  for (std::size_t at = 0; at < size; at += recent_.slot_bytes()) {
    if (Load<KeyHash>(&block[at]) == key) return Decode(&block[at + sizeof key]);
  }
  return std::nullopt;
}

void KeyIndex::Put(KeyHash key, const Whereabouts& whereabouts) {
  std::memcpy(recent_.Insert(key).first, &whereabouts, value_bytes_);
}

Result<void> KeyIndex::Spill() {
  if (recent_.empty()) return {};
  RunWriter writer(LEVADA_TRY(File::Temporary(spill_directory_)), recent_.size(), recent_.slot_bytes());
  for (const char* slot : recent_.Sorted()) LEVADA_TRY(writer.Add(slot));
  runs_.push_back(LEVADA_TRY(writer.Finish()));
  recent_ = KeyTable(value_bytes_);
  // Sizes then halve from run to run, so there are few runs, and a key is rewritten few times.
  while (runs_.size() > 1 && runs_.back().slots * 2 > runs_[runs_.size() - 2].slots) {
    LEVADA_TRY(MergeNewestRuns());
  }
  return {};
}

Result<void> KeyIndex::MergeNewestRuns() {
  const std::size_t slot_bytes = recent_.slot_bytes();
  Run& older_run = runs_[runs_.size() - 2];
  RunWriter writer(LEVADA_TRY(File::Temporary(spill_directory_)), older_run.slots + runs_.back().slots,
                   slot_bytes);
  RunReader older(older_run, slot_bytes);
  RunReader newer(runs_.back(), slot_bytes);
  const char* old_slot = LEVADA_TRY(older.Next());
  while (const char* new_slot = LEVADA_TRY(newer.Next())) {
    while (old_slot != nullptr && Load<KeyHash>(old_slot) <= Load<KeyHash>(new_slot)) {
      if (Load<KeyHash>(old_slot) != Load<KeyHash>(new_slot)) LEVADA_TRY(writer.Add(old_slot));
      old_slot = LEVADA_TRY(older.Next());
    }
    LEVADA_TRY(writer.Add(new_slot));
  }
  for (; old_slot != nullptr; old_slot = LEVADA_TRY(older.Next())) LEVADA_TRY(writer.Add(old_slot));
  older_run = LEVADA_TRY(writer.Finish());
  runs_.pop_back();
  return {};
}

}  // namespace levada::hudi
