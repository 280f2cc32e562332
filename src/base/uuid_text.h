#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace levada {

using UuidBytes = std::array<std::uint8_t, 16>;

inline constexpr std::size_t kUuidText = 36;

/// Writes kUuidText characters, in lower case, and returns their end.
inline char* WriteUuid(char* at, const UuidBytes& bytes) {
  constexpr std::string_view kHex = "0123456789abcdef";
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) *at++ = '-';
    *at++ = kHex[bytes[i] / 16];
    *at++ = kHex[bytes[i] % 16];
  }
  return at;
}

}  // namespace levada
