#include "base/printable.h"

#include <utf8proc.h>

#include <algorithm>

#include "base/strings.h"

namespace levada {
namespace {

bool IsObeyed(utf8proc_int32_t code) {
  const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return reorders || utf8proc_category(code) == UTF8PROC_CATEGORY_CC;
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    const std::string_view bytes = text.substr(0, std::max<utf8proc_ssize_t>(length, 1));
    if (length > 0 && !IsObeyed(code)) {
      shown += bytes;
    } else {
      for (const char& byte : bytes) shown += "\\x" + ToHex({&byte, 1});
    }
    text.remove_prefix(bytes.size());
  }
  return shown;
}

}  // namespace levada
