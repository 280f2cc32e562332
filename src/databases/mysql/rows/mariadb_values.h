#pragma once

#include <cstddef>
#include <string_view>

#include "base/byte_buffer.h"

/// Stored values that only MariaDB has. The binlog drops trailing zeros from UUIDs and addresses, so those
/// may be shorter than their type, though never longer.
namespace levada::mysql {

inline constexpr std::size_t kUuidBytes = 16;
inline constexpr std::size_t kInet4Bytes = 4;
inline constexpr std::size_t kInet6Bytes = 16;

void AppendUuid(std::string_view bytes, ByteBuffer& out);
void AppendInet4(std::string_view bytes, ByteBuffer& out);
void AppendInet6(std::string_view bytes, ByteBuffer& out);

/// Appends the value of a COMPRESSED column. False if it is damaged or longer than `limit`.
[[nodiscard]] bool AppendUncompressed(std::string_view bytes, std::size_t limit, ByteBuffer& out);

}  // namespace levada::mysql
