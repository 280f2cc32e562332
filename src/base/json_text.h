#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/byte_buffer.h"

/// Writing text at a cursor, which unlike a buffer's size can stay in a register. The cursor comes from
/// `out.Reserve`, passes through these functions, which may move the buffer, and goes back to `out.EndAt`.
namespace levada {

/// Makes room for `count` bytes at the cursor.
[[nodiscard]] inline char* MakeRoom(ByteBuffer& out, char* at, std::size_t count) {
  if (count < static_cast<std::size_t>(out.data() + out.capacity() - at)) [[likely]]
    return at;
  out.EndAt(at);
  return out.Reserve(count);
}

/// Writes `text` where there is room already.
[[nodiscard]] inline char* Put(char* at, std::string_view text) {
  std::memcpy(at, text.data(), text.size());
  return at + text.size();
}

[[nodiscard]] inline char* WriteText(ByteBuffer& out, char* at, std::string_view text) {
  return Put(MakeRoom(out, at, text.size()), text);
}

/// As Put, and quicker for text of unknown length, after which ByteBuffer::kPadding bytes are readable.
[[nodiscard]] inline char* PutPadded(char* at, std::string_view text) {
  if (text.size() > ByteBuffer::kPadding) return Put(at, text);
  std::memcpy(at, text.data(), ByteBuffer::kPadding);
  return at + text.size();
}

/// The escape, at most 6 bytes, of a control character, quote or backslash. These are MySQL's spellings.
[[nodiscard]] char* PutJsonEscape(char* at, char c);

/// Writes `text` as a JSON string, with its quotes. ByteBuffer::kPadding bytes after `text` must be readable.
[[nodiscard]] inline char* WriteJsonString(ByteBuffer& out, char* at, std::string_view text) {
  using Block [[gnu::vector_size(16)]] = std::uint8_t;
  using Halves [[gnu::vector_size(16)]] = std::uint64_t;
  constexpr Block kLanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

  at = MakeRoom(out, at, text.size() + 2);
  *at++ = '"';
  while (true) {
    Block block;
    std::memcpy(&block, text.data(), sizeof block);
    std::memcpy(at, &block, sizeof block);
    auto special = (block < ' ') | (block == '"') | (block == '\\');
    const bool last = text.size() <= sizeof block;
    if (last) special &= kLanes < static_cast<std::uint8_t>(text.size());

    const std::uint64_t low = std::bit_cast<Halves>(special)[0];
    const std::uint64_t high = std::bit_cast<Halves>(special)[1];
    if ((low | high) == 0) [[likely]] {
      if (last) break;
      at += sizeof block;
      text.remove_prefix(sizeof block);
    } else {
      const auto plain =
          static_cast<std::size_t>(low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
      at = PutJsonEscape(MakeRoom(out, at + plain, text.size() + 6), text[plain]);
      text.remove_prefix(plain + 1);
    }
  }
  at += text.size();
  *at++ = '"';
  return at;
}

}  // namespace levada
