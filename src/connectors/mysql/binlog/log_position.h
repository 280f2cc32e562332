#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace levada::mysql {

/// Where the first event of every binlog file starts.
constexpr std::uint64_t kFirstEventOffset = 4;

/// A place in one server's binlog, in a form that is cheap to copy and compare. Means nothing on another
/// server.
struct LogPoint {
  std::uint64_t file = 0;
  std::uint64_t offset = 0;

  auto operator<=>(const LogPoint&) const = default;
};

/// The number after the last dot of a file's name; 0 if there is none.
std::uint64_t FileNumber(std::string_view file);

struct LogPosition {
  std::string file;
  std::uint64_t offset = kFirstEventOffset;

  [[nodiscard]] LogPoint point() const { return {FileNumber(file), offset}; }

  bool operator==(const LogPosition&) const = default;
};

/// "FILE:POS".
std::string format_as(const LogPosition& position);

}  // namespace levada::mysql
