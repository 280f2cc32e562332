#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

namespace levada {

/// Growable bytes that, unlike std::string, are written in place without being cleared first.
/// Once anything is reserved, kPadding bytes past the capacity may be read and written, so that short
/// values can be moved with fixed-size copies.
class ByteBuffer {
 public:
  static constexpr std::size_t kPadding = 64;

  ByteBuffer() = default;
  ByteBuffer(const ByteBuffer&) = delete;
  ByteBuffer& operator=(const ByteBuffer&) = delete;
  ByteBuffer(ByteBuffer&& other) noexcept { swap(other); }
  ByteBuffer& operator=(ByteBuffer&& other) noexcept {
    ByteBuffer(std::move(other)).swap(*this);
    return *this;
  }
  ~ByteBuffer() { std::free(data_); }

  [[nodiscard]] char* data() { return data_; }
  [[nodiscard]] const char* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::string_view view() const { return {data_, size_}; }

  /// Makes room for `count` more bytes and returns where they start. EndAt keeps those written.
  char* Reserve(std::size_t count) {
    if (count >= capacity_ - size_) [[unlikely]]
      Grow(count);
    return data_ + size_;
  }
  void EndAt(const char* end) { size_ = static_cast<std::size_t>(end - data_); }

  void Append(std::string_view bytes) {
    if (bytes.empty()) return;
    std::memcpy(Reserve(bytes.size()), bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  /// Appends the bytes of `value` as they lie in memory.
  template <typename T>
  void AppendValue(const T& value) {
    std::memcpy(Reserve(sizeof value), &value, sizeof value);
    size_ += sizeof value;
  }

  /// Keeps the first `size` bytes, and the memory.
  void Truncate(std::size_t size) { size_ = size; }

  void swap(ByteBuffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  void Grow(std::size_t count);

  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace levada
