#pragma once

#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>

#include "base/json_text.h"

namespace levada {

/// Constant text that is written over and over, kept so that a short one takes a single fixed-size copy.
class Snippet {
 public:
  explicit Snippet(std::string_view text) : padded_(text), size_(text.size()) {
    if (size_ < kShort) padded_.resize(kShort);
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// Writes it at a cursor that has room already.
  [[nodiscard]] char* Put(char* at) const {
    if (size_ <= kShort) [[likely]] {
      std::memcpy(at, padded_.data(), kShort);
    } else {
      std::memcpy(at, padded_.data(), size_);
    }
    return at + size_;
  }

  [[nodiscard]] char* Write(ByteBuffer& out, char* at) const { return Put(MakeRoom(out, at, size_)); }

 private:
  static constexpr std::size_t kShort = 32;

  std::string padded_;
  std::size_t size_;
};

}  // namespace levada
