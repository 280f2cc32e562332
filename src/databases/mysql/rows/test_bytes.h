#pragma once

#include <string>
#include <string_view>

#include "base/byte_buffer.h"
#include "base/strings.h"

/// Input for this folder's tests and fuzzers.
namespace levada::mysql {

/// The bytes of hexadecimal digits, which spaces may group.
inline std::string Hex(std::string digits) {
  std::erase(digits, ' ');
  return FromHex(digits).value();
}

/// A copy with just the padding that decoders may read, so that a sanitizer sees them read more.
inline ByteBuffer Padded(std::string_view bytes) {
  ByteBuffer padded;
  padded.Reserve(bytes.size());
  padded.Append(bytes);
  return padded;
}

}  // namespace levada::mysql
