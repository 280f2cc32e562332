#include "connectors/streams/backlog.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/random_token.h"
#include "base/strings.h"

namespace levada::streams {
namespace {

/// A spill file goes when its last piece is committed.
constexpr std::uint64_t kSpillFileBytes = 32 << 20;

/// What an item costs beside its bytes. It stays in memory, so it counts for more than it is.
constexpr std::size_t kItemBytes = 4 << 10;

lines::Piece WithoutBytes(const lines::Piece& piece) {
  return {piece.format, piece.encoding, piece.file, piece.offset, piece.refusal};
}

}  // namespace

Backlog::Backlog(std::string scheme, std::size_t most_bytes)
    : scheme_(std::move(scheme)), run_id_("run " + RandomToken()), most_bytes_(most_bytes) {}

Backlog::~Backlog() {
  if (items_.empty()) return;
  log::Warn("{} bytes were read but not committed, and cannot be read again",
            bytes_ - (items_.size() * kItemBytes));
}

std::uint64_t Backlog::CountBefore(const Checkpoint& checkpoint) const {
  const auto split = checkpoint.splits.find(run_id_);
  return split == checkpoint.splits.end() ? 0 : ParseNumber<std::uint64_t>(split->second).value_or(0);
}

void Backlog::Rewind(const SourceRun& run) {
  // A commit may have landed though it was reported as failed.
  if (run.resume_from) Acknowledge(*run.resume_from);
  const std::scoped_lock lock(mutex_);
  next_unsent_ = first_;
}

void Backlog::Add(lines::Piece piece) {
  const std::size_t size = piece.bytes().size();
  const std::scoped_lock lock(mutex_);
  items_.push_back({std::make_shared<const lines::Piece>(std::move(piece)), size});
  bytes_ += size + kItemBytes;
}

Result<void> Backlog::Send(const SourceRun& run) {
  for (;; ++next_unsent_) {
    std::unique_lock lock(mutex_);
    if (next_unsent_ == first_ + items_.size()) return {};
    const Item item = items_[next_unsent_ - first_];
    // Where no reader can tell when commits are made, an early one is better than a spill.
    const bool is_urgent = run.sink.shows_uncommitted && bytes_ > run.memory / 4;
    if (!item.spill && bytes_ > run.memory / 2) {
      lock.unlock();
      Item spilled = LEVADA_TRY(Spill(item, run.spill_directory));
      lock.lock();
      items_[next_unsent_ - first_] = std::move(spilled);
    }
    lock.unlock();

    const auto decode = [item]() -> Result<ChangeBatch> {
      if (!item.spill) return item.piece->Decode();
      lines::Piece piece = WithoutBytes(*item.piece);
      char* into = piece.buffer.Reserve(item.size);
      piece.buffer.EndAt(into + LEVADA_TRY(item.spill->ReadAt(item.spill_offset, {into, item.size})));
      return piece.Decode();
    };
    const auto checkpoint = [scheme = scheme_, id = run_id_, count = next_unsent_ + 1] {
      return Checkpoint{.source = scheme, .splits = {{id, std::to_string(count)}}};
    };
    LEVADA_TRY(run.emit({.decode = decode,
                         .checkpoint = checkpoint,
                         .weight = 4 * item.size,
                         .irreplaceable = true,
                         .is_urgent = is_urgent}));
  }
}

Result<Backlog::Item> Backlog::Spill(const Item& item, const std::string& directory) {
  if (!spill_ || spill_size_ >= kSpillFileBytes) {
    spill_ = std::make_shared<const File>(LEVADA_TRY(File::Temporary(directory)));
    spill_size_ = 0;
  }
  LEVADA_TRY(spill_->WriteAt(spill_size_, item.piece->bytes()));
  return Item{std::make_shared<const lines::Piece>(WithoutBytes(*item.piece)), item.size, spill_,
              std::exchange(spill_size_, spill_size_ + item.size)};
}

void Backlog::Acknowledge(const Checkpoint& checkpoint) {
  const std::scoped_lock lock(mutex_);
  for (const std::uint64_t count = CountBefore(checkpoint); first_ < count; ++first_) {
    bytes_ -= items_.front().size + kItemBytes;
    items_.pop_front();
  }
}

bool Backlog::full() const {
  const std::scoped_lock lock(mutex_);
  return bytes_ >= most_bytes_;
}

}  // namespace levada::streams
