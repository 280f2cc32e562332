#include "connectors/kafka/source/group_mirror.h"

#include <chrono>
#include <utility>

#include "base/guarded.h"
#include "base/log.h"

namespace levada::kafka {
namespace {

constexpr std::chrono::seconds kBetweenWrites{1};

/// Kafka forgets the offsets of a group without members, by default a week after they were written.
constexpr std::chrono::hours kRenewal{1};

}  // namespace

void GroupMirror::Show(const Checkpoint& checkpoint) {
  const std::scoped_lock lock(mutex_);
  latest_ = checkpoint;
  if (!std::exchange(unwritten_, true)) changed_.notify_one();
  // Not sooner, since a thread that starts before the pipelines run would be given the process's signals.
  if (!worker_.joinable()) worker_ = std::jthread([this](const std::stop_token& stop) { Work(stop); });
}

void GroupMirror::Work(const std::stop_token& stop) {
  bool failing = false;
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait_for(lock, stop, kRenewal, [this] { return unwritten_; });
    if (stop.stop_requested() && !unwritten_) return;
    const Checkpoint checkpoint = latest_;
    unwritten_ = false;
    lock.unlock();
    const Result<void> written = Guarded([&] { return Write(checkpoint); });
    if (!written && !failing) {
      log::Warn("the group {} does not show this pipeline's position: {}", settings_.offsets_group,
                written.error().message());
    }
    failing = !written;
    lock.lock();
    if (failing && stop.stop_requested()) return;
    unwritten_ = unwritten_ || failing;
    changed_.wait_for(lock, stop, kBetweenWrites, [] { return false; });
  }
}

Result<void> GroupMirror::Write(const Checkpoint& checkpoint) {
  Offsets offsets;
  for (const auto& [id, position] : LEVADA_TRY(PositionsOf(checkpoint))) {
    if (settings_.wants(id.topic)) offsets[id] = position.offset;
  }
  if (!coordinator_)
    coordinator_ = LEVADA_TRY(Coordinator::Connect(settings_.cluster, settings_.offsets_group));
  return coordinator_->WriteOffsets(offsets);
}

}  // namespace levada::kafka
