#include "base/json_text.h"

namespace levada {

char* PutJsonEscape(char* at, char c) {
  switch (c) {
    case '"':
      return Put(at, R"(\")");
    case '\\':
      return Put(at, R"(\\)");
    case '\b':
      return Put(at, R"(\b)");
    case '\f':
      return Put(at, R"(\f)");
    case '\n':
      return Put(at, R"(\n)");
    case '\r':
      return Put(at, R"(\r)");
    case '\t':
      return Put(at, R"(\t)");
    default:
      constexpr std::string_view kHex = "0123456789abcdef";
      const auto code = static_cast<unsigned char>(c);
      at = Put(at, "\\u00");
      *at++ = kHex[code / 16];
      *at++ = kHex[code % 16];
      return at;
  }
}

}  // namespace levada
