#pragma once

#include <string>
#include <string_view>

#include "base/strings.h"

namespace levada {

/// `text` with each %XX as its byte. A '%' that two hexadecimal digits do not follow stands for itself, as
/// people type it.
inline std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const auto byte = text.size() >= 3 && text[0] == '%' ? FromHex(text.substr(1, 2)) : std::nullopt;
    decoded += byte ? byte->front() : text.front();
    text.remove_prefix(byte ? 3 : 1);
  }
  return decoded;
}

/// `text` with '%' and each character of `reserved` as %XX.
inline std::string PercentEncoded(std::string_view text, std::string_view reserved) {
  std::string encoded;
  for (const char c : text)
    encoded += c == '%' || reserved.contains(c) ? "%" + ToHex({&c, 1}) : std::string(1, c);
  return encoded;
}

}  // namespace levada
