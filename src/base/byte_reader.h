#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace levada {

static_assert(std::endian::native == std::endian::little);

/// The little-endian T at `bytes`, which need not be aligned.
template <typename T>
T Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// Reads fields from untrusted bytes. A read past the end gives zero or nothing and clears ok(), so that a
/// parser checks once, after its last field.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view Bytes(std::size_t count) {
    if (count > rest_.size()) [[unlikely]] {
      ok_ = false;
      rest_ = {};
      return {};
    }
    const std::string_view bytes(rest_.data(), count);
    rest_.remove_prefix(count);
    return bytes;
  }

  void Skip(std::size_t count) { Bytes(count); }

  /// A little-endian unsigned integer of `width` bytes, at most 8. Inlined, a constant width is one load.
  [[gnu::always_inline]] std::uint64_t UInt(std::size_t width) {
    std::uint64_t value = 0;
    const std::string_view bytes = Bytes(width);
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), width);
    return value;
  }
  std::uint8_t U8() { return static_cast<std::uint8_t>(UInt(1)); }
  std::uint16_t U16() { return static_cast<std::uint16_t>(UInt(2)); }
  std::uint32_t U32() { return static_cast<std::uint32_t>(UInt(4)); }
  std::uint64_t U64() { return UInt(8); }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace levada
