#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "base/byte_buffer.h"

namespace levada {

/// Keeps used buffers, so that the next user finds one already grown and its pages in memory.
/// Safe to call from any thread.
class BufferPool {
 public:
  /// The buffers that wait here hold at most `most_bytes` between them.
  explicit BufferPool(std::size_t most_bytes) : room_(most_bytes) {}

  /// An empty buffer: the last one returned, which is likeliest to be in the cache, or a new one.
  ByteBuffer Take();

  /// Keeps `buffer` if there is room, and otherwise frees it.
  void Return(ByteBuffer buffer);

 private:
  std::mutex mutex_;
  std::vector<ByteBuffer> spare_;
  std::size_t room_;
};

}  // namespace levada
