#include "connectors/mysql/copy/chunk_workers.h"

namespace levada::mysql {

ChunkWorkers::ChunkWorkers(std::size_t count, const Connect& connect, const CommitRules& rules,
                           const std::function<void()>& published) {
  for (std::size_t i = 0; i < count; ++i) {
    threads_.emplace_back([=, this](const std::stop_token& stop) {
      ChunkReader reader(connect, rules, stop, published);
      // The account may be allowed fewer connections than this. The last worker stays, to report the cause.
      if (!reader.Connected() && ++refused_ < count) return;
      while (const std::shared_ptr<Chunk> chunk = Take(stop)) reader.Answer(*chunk);
    });
  }
}

void ChunkWorkers::Ask(std::shared_ptr<Chunk> chunk) {
  {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(chunk));
  }
  asked_.notify_one();
}

std::shared_ptr<Chunk> ChunkWorkers::Take(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  asked_.wait(lock, stop, [this] { return !waiting_.empty(); });
  if (stop.stop_requested()) return nullptr;
  std::shared_ptr<Chunk> chunk = std::move(waiting_.front());
  waiting_.pop_front();
  return chunk;
}

}  // namespace levada::mysql
