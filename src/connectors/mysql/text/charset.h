#pragma once

#include <string_view>

#include "base/byte_buffer.h"

namespace levada::mysql {

/// A character set of MySQL or MariaDB. Instances live for ever and are safe to share between threads.
class Charset {
 public:
  /// Null if there is none. Ignores case; "utf8" is utf8mb3.
  static const Charset* Named(std::string_view name);

  /// The character set of a collation's number, which each vendor assigns in its own way. Null if unknown.
  static const Charset* OfCollation(unsigned id, bool mariadb);

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] unsigned max_bytes_per_character() const;

  /// Appends `bytes` as valid UTF-8, the same that the server gives a utf8mb4 client.
  void AppendUtf8(std::string_view bytes, ByteBuffer& out) const;
};

}  // namespace levada::mysql
