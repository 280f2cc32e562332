#include "base/byte_buffer.h"

#include <algorithm>
#include <new>

namespace levada {

void ByteBuffer::Grow(std::size_t count) {
  const std::size_t capacity = std::max(size_ + count + 1, capacity_ + (capacity_ / 2));
  void* grown = std::realloc(data_, capacity + kPadding);
  if (grown == nullptr) throw std::bad_alloc();
  data_ = static_cast<char*>(grown);
  capacity_ = capacity;
}

}  // namespace levada
