#include "formats/decode/csv_escapes.h"

#include <utility>

namespace levada::decode {

bool BackslashEscapes::EndsCell(char c) const {
  if (c == '\n' || c == '\r') return true;
  return delimiter_ == '\0' ? std::string_view(",;\t|").contains(c) : c == delimiter_;
}

void BackslashEscapes::Rewrite(std::string_view text, ByteBuffer& out) {
  char* at = out.Reserve(text.size() + 1);
  for (const char c : text) {
    if (std::exchange(after_backslash_, false)) {
      if (c != '\\') *at++ = c == '"' ? '"' : '\\';
    } else if (in_quotes_) {
      after_backslash_ = c == '\\';
      if (after_backslash_) continue;
      in_quotes_ = c != '"';
    } else {
      in_quotes_ = may_open_ && c == '"';
      may_open_ = in_quotes_ || EndsCell(c) || (may_open_ && c == ' ');
    }
    *at++ = c;
  }
  out.EndAt(at);
}

}  // namespace levada::decode
