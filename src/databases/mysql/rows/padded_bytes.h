#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/byte_reader.h"

/// Integers of 1 to 8 bytes, read with one load. Eight bytes must be readable, as they are in padded input.
namespace levada::mysql {

inline std::uint64_t LittleEndian(const char* bytes, std::size_t width) {
  return Load<std::uint64_t>(bytes) & (~std::uint64_t{0} >> (64 - (8 * width)));
}

inline std::int64_t SignedLittleEndian(const char* bytes, std::size_t width) {
  const std::size_t spare = 64 - (8 * width);
  return static_cast<std::int64_t>(Load<std::uint64_t>(bytes) << spare) >> spare;
}

inline std::uint64_t BigEndian(const char* bytes, std::size_t width) {
  return std::byteswap(Load<std::uint64_t>(bytes)) >> (64 - (8 * width));
}

inline bool BitAt(const char* bitmap, std::size_t bit) {
  return ((static_cast<unsigned char>(bitmap[bit / 8]) >> (bit % 8)) & 1) != 0;
}

constexpr std::size_t BitmapBytes(std::size_t bits) { return (bits + 7) / 8; }

}  // namespace levada::mysql
