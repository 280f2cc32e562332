#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"

namespace levada::mysql {

/// A character set that is no form of Unicode, as a table with an entry for every sequence of bytes.
class CodePage {
 public:
  /// Inflates one of the tables that scripts/generate_charsets.py packed, given its place in their file.
  CodePage(std::size_t offset, std::size_t size, unsigned max_bytes);

  /// Whether every byte below 0x80, outside a longer character, means what it does in ASCII.
  [[nodiscard]] bool extends_ascii() const { return extends_ascii_; }

  void AppendUtf8(std::string_view bytes, ByteBuffer& out) const;

  /// The bytes that the first character of `bytes` takes.
  [[nodiscard]] std::size_t CharacterSize(std::string_view bytes) const { return Read(bytes).size; }

  [[nodiscard]] bool Has(char32_t code_point) const;

 private:
  struct Character {
    std::uint32_t utf8;  ///< Its bytes from the lowest up, padded with zeros.
    std::size_t size;    ///< In the code page.
  };

  [[nodiscard]] Character Read(std::string_view bytes) const;

  unsigned max_bytes_;
  bool extends_ascii_ = true;
  std::vector<std::uint32_t> utf8_;
  std::bitset<0x10000> basic_plane_;
  bool has_other_planes_ = false;
};

}  // namespace levada::mysql
