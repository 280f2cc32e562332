#include "base/buffer_pool.h"

#include <utility>

namespace levada {

ByteBuffer BufferPool::Take() {
  const std::scoped_lock lock(mutex_);
  if (spare_.empty()) return {};
  ByteBuffer buffer = std::move(spare_.back());
  spare_.pop_back();
  room_ += buffer.capacity();
  return buffer;
}

void BufferPool::Return(ByteBuffer buffer) {
  buffer.Truncate(0);
  const std::scoped_lock lock(mutex_);
  if (buffer.capacity() > room_) return;
  spare_.push_back(std::move(buffer));
  room_ -= spare_.back().capacity();
}

}  // namespace levada
