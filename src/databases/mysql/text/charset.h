#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/byte_buffer.h"

namespace levada::mysql {

class CodePage;

/// A character set of MySQL or MariaDB. Instances live for ever and are safe to share between threads.
class Charset {
 public:
  /// Null if there is none. Ignores case; "utf8" is utf8mb3.
  static const Charset* Named(std::string_view name);

  /// The character set of a collation's number, which each vendor assigns in its own way. Null if unknown.
  static const Charset* OfCollation(unsigned id, bool mariadb);

  /// The character set that a collation's name starts with. Null if it starts with none.
  static const Charset* OfCollation(std::string_view name);

  static std::span<const Charset> All();

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] unsigned max_bytes_per_character() const { return max_bytes_; }

  /// Appends `bytes` as valid UTF-8, the same that the server gives a utf8mb4 client. A character that
  /// Unicode lacks, and each byte that is part of no character, becomes '?'. Binary is read as UTF-8.
  void AppendUtf8(std::string_view bytes, ByteBuffer& out) const;
  [[nodiscard]] std::string ToUtf8(std::string_view bytes) const;

  /// Whether AppendUtf8 would copy `bytes` unchanged. It may say no when unsure. Values laid end to end can
  /// be asked about at once, provided that none starts with a UTF-8 continuation byte.
  [[nodiscard]] bool IsUtf8Already(std::string_view bytes) const;

  /// Whether it has every character of `utf8`, which is valid.
  [[nodiscard]] bool CanHold(std::string_view utf8) const;

  /// The size of the character that `bytes` start with, for the character sets in which a later byte of one
  /// can look like ASCII; otherwise 1.
  [[nodiscard]] std::size_t IndivisiblePrefix(std::string_view bytes) const;

 private:
  enum class Encoding : std::uint8_t { kUtf8, kUtf8Bmp, kUcs2, kUtf16, kUtf16Le, kUtf32, kCodePage };

  /// `table_offset` and `table_size` place a code page's table in the embedded data.
  constexpr Charset(std::string_view name, unsigned max_bytes, Encoding encoding,
                    std::size_t table_offset = 0, std::size_t table_size = 0)
      : name_(name),
        max_bytes_(max_bytes),
        encoding_(encoding),
        table_offset_(table_offset),
        table_size_(table_size) {}

  [[nodiscard]] const CodePage& code_page() const;

  std::string_view name_;
  unsigned max_bytes_;
  Encoding encoding_;
  std::size_t table_offset_;
  std::size_t table_size_;
};

}  // namespace levada::mysql
