#include "connectors/kafka/saved_records.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/strings.h"
#include "engine/checkpoint_json.h"
#include "engine/damage.h"

namespace levada::kafka {
namespace {

constexpr std::string_view kCheckpointKey = "checkpoint";
constexpr std::string_view kBlobKeys = "blob/";

/// Well below any broker's usual limit, which need not be as high as the client's.
constexpr std::size_t kLargestPiece = 256 << 10;

}  // namespace

void SavedRecords::Replay(std::string_view key, std::optional<std::string_view> value) {
  if (!key.starts_with(prefix_)) return;
  key.remove_prefix(prefix_.size());
  if (key == kCheckpointKey) replayed_checkpoint_ = value;
  if (!key.starts_with(kBlobKeys)) return;
  key.remove_prefix(kBlobKeys.size());

  const std::size_t slash = key.find('/');
  const auto offset = ParseNumber<std::size_t>(key.substr(slash + 1));
  if (!offset) return;
  const std::string hash(key.substr(0, slash));
  Pieces& pieces = blobs_[hash];
  if (value) {
    pieces[*offset] = *value;
  } else {
    pieces.erase(*offset);
    if (pieces.empty()) blobs_.erase(hash);
  }
}

Result<std::optional<Checkpoint>> SavedRecords::Restore() {
  std::optional<Checkpoint> checkpoint;
  if (replayed_checkpoint_) {
    const auto load = [this](const std::string& hash) { return Assemble(hash); };
    checkpoint = LEVADA_TRY(AdviseOnDamage(DecodeCheckpoint(*replayed_checkpoint_, load)));
    for (const auto& blob : checkpoint->blobs | std::views::values) whole_blobs_.insert(blob->hash);
  }
  for (Pieces& pieces : blobs_ | std::views::values) {
    for (std::string& bytes : pieces | std::views::values) std::string().swap(bytes);
  }
  return checkpoint;
}

Result<SavedRecords::Steps> SavedRecords::Save(const Checkpoint& next) {
  Steps steps;
  steps.checkpoint.Add(prefix_ + std::string(kCheckpointKey), LEVADA_TRY(EncodeCheckpoint(next)));
  LEVADA_TRY(steps.checkpoint.CheckSize(steps.checkpoint.records.messages.front(), most_bytes_));

  // The other half leaves room for the key.
  const std::size_t piece_size = std::min(kLargestPiece, most_bytes_ / 2);
  std::set<std::string> needed;
  for (const auto& blob : next.blobs | std::views::values) {
    if (!needed.insert(blob->hash).second || whole_blobs_.contains(blob->hash)) continue;
    for (std::size_t offset = 0; offset < blob->bytes.size(); offset += piece_size) {
      steps.new_blobs.Add(PieceKey(blob->hash, offset),
                          std::string_view(blob->bytes).substr(offset, piece_size));
      blobs_[blob->hash].try_emplace(offset);
    }
  }
  std::erase_if(blobs_, [&](const auto& blob) {
    const auto& [hash, pieces] = blob;
    if (needed.contains(hash)) return false;
    for (const std::size_t offset : pieces | std::views::keys)
      steps.tombstones.Add(PieceKey(hash, offset), std::nullopt);
    return true;
  });
  whole_blobs_ = std::move(needed);
  return steps;
}

std::string SavedRecords::PieceKey(std::string_view hash, std::size_t offset) const {
  return fmt::format("{}{}{}/{}", prefix_, kBlobKeys, hash, offset);
}

/// If a piece is missing, the result does not match its hash, which the caller checks.
std::string SavedRecords::Assemble(const std::string& hash) const {
  std::string bytes;
  const auto found = blobs_.find(hash);
  if (found == blobs_.end()) return bytes;
  for (const auto& [offset, piece] : found->second) {
    if (offset <= bytes.size()) bytes.replace(offset, piece.size(), piece);
  }
  return bytes;
}

}  // namespace levada::kafka
