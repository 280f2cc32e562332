#include "formats/java_escapes.h"

#include <simdutf.h>

#include <charconv>

namespace levada::java {
namespace {

/// Takes a run of `\uXXXX` off `text`, since one character may be a pair of them.
Result<std::string> TakeUnicode(std::string_view& text) {
  constexpr std::size_t kDigits = 4;
  std::u16string units;
  while (text.starts_with("\\u")) {
    const std::string_view digits = text.substr(2, kDigits);
    std::uint16_t unit = 0;
    if (std::from_chars(digits.begin(), digits.end(), unit, 16).ptr - digits.begin() != kDigits) {
      return Fail(ErrorKind::kConfig, "\\u must be followed by four hexadecimal digits")
          .Hint("a backslash that stands for itself is written twice");
    }
    units += static_cast<char16_t>(unit);
    text.remove_prefix(2 + kDigits);
  }
  std::string utf8(3 * units.size(), '\0');
  utf8.resize(simdutf::convert_utf16_to_utf8(units.data(), units.size(), utf8.data()));
  if (utf8.empty()) return Fail(ErrorKind::kConfig, "a \\u escape is half of a surrogate pair");
  return utf8;
}

}  // namespace

Result<std::string> TakeUntil(std::string_view& text, std::string_view enders) {
  std::string taken;
  while (!text.empty() && !enders.contains(text.front())) {
    if (text.starts_with("\\u")) {
      taken += LEVADA_TRY(TakeUnicode(text));
    } else if (text.size() > 1 && text.front() == '\\') {
      const std::size_t control = std::string_view("tnrf").find(text[1]);
      taken += control == std::string_view::npos ? text[1] : std::string_view("\t\n\r\f")[control];
      text.remove_prefix(2);
    } else {
      taken += text.front();
      text.remove_prefix(1);
    }
  }
  return taken;
}

std::string Escaped(std::string_view value) {
  std::u16string units(value.size(), u'\0');
  units.resize(simdutf::convert_utf8_to_utf16(value.data(), value.size(), units.data()));
  std::string text;
  for (const char16_t unit : units) {
    if (unit < ' ' || unit > '~') {
      text += fmt::format("\\u{:04X}", static_cast<unsigned>(unit));
      continue;
    }
    if (std::u16string_view(u"\\:=#!").contains(unit)) text += '\\';
    text += static_cast<char>(unit);
  }
  return text;
}

}  // namespace levada::java
