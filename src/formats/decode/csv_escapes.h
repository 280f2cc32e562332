#pragma once

#include <string_view>

#include "base/byte_buffer.h"

namespace levada::decode {

/// Turns CSV as Spark writes it, where a quoted cell has a backslash before each quote and backslash, into
/// that of RFC 4180.
class BackslashEscapes {
 public:
  /// A `delimiter` of 0 stands for any of the usual ones.
  explicit BackslashEscapes(char delimiter) : delimiter_(delimiter) {}

  /// `text` is the next part of the file.
  void Rewrite(std::string_view text, ByteBuffer& out);

 private:
  [[nodiscard]] bool EndsCell(char c) const;

  char delimiter_;
  bool may_open_ = true;  ///< A quote here would start or go on with a quoted cell.
  bool in_quotes_ = false;
  bool after_backslash_ = false;
};

}  // namespace levada::decode
