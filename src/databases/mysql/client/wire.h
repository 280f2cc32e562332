#pragma once

#include <cstdint>
#include <string_view>

#include "base/byte_reader.h"

/// Encodings that the client protocol and the binlog share.
namespace levada::mysql {

/// A length-encoded integer.
inline std::uint64_t ReadPacked(ByteReader& in) {
  const std::uint8_t first = in.U8();
  if (first < 252) [[likely]]
    return first;
  return in.UInt(first == 252 ? 2 : first == 253 ? 3 : 8);
}

/// Bytes after their length-encoded count.
inline std::string_view ReadPackedBytes(ByteReader& in) { return in.Bytes(ReadPacked(in)); }

}  // namespace levada::mysql
