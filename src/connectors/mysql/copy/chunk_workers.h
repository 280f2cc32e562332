#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "connectors/mysql/copy/chunk.h"

namespace levada::mysql {

/// Threads that answer chunks in the order asked, each on its own connection. They wait on the server, so
/// they are not the shared pool's. Destruction cuts their queries short.
class ChunkWorkers {
 public:
  /// `published` is called, on a worker's thread, whenever a chunk reaches another stage.
  ChunkWorkers(std::size_t count, const Connect& connect, const CommitRules& rules,
               const std::function<void()>& published);

  void Ask(std::shared_ptr<Chunk> chunk);

 private:
  /// Null once `stop` is requested.
  std::shared_ptr<Chunk> Take(const std::stop_token& stop);

  std::atomic<std::size_t> refused_ = 0;
  std::mutex mutex_;
  std::condition_variable_any asked_;
  std::deque<std::shared_ptr<Chunk>> waiting_;
  std::vector<std::jthread> threads_;
};

}  // namespace levada::mysql
