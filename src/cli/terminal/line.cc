#include "cli/terminal/line.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <ranges>
#include <utility>

namespace levada::cli {
namespace {

constexpr std::string_view kCut = "..";

auto CharactersOf(std::string_view text) {
  return text | std::views::chunk_by([](char /*before*/, char next) { return (next & 0xC0) == 0x80; }) |
         std::views::transform([](auto bytes) { return std::string_view(bytes); });
}

int CharacterWidth(std::string_view character) {
  utf8proc_int32_t code = 0;
  utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(character.data()), std::ssize(character), &code);
  return utf8proc_charwidth(code);
}

}  // namespace

int WidthOf(std::string_view text) {
  int width = 0;
  for (const std::string_view character : CharactersOf(text)) width += CharacterWidth(character);
  return width;
}

std::string Shorten(std::string_view text, int width) {
  const int whole = WidthOf(text);
  if (whole <= width) return std::string(text);
  const int kept = width - WidthOf(kCut);
  if (kept < 0) return "";
  std::string head;
  std::string tail;
  int passed = 0;
  for (const std::string_view character : CharactersOf(text)) {
    const int start = std::exchange(passed, passed + CharacterWidth(character));
    if (passed <= kept - (kept / 2)) head += character;
    if (start >= whole - (kept / 2)) tail += character;
  }
  return fmt::format("{}{}{}", head, kCut, tail);
}

Line& Line::Add(std::string_view field, std::string_view style) {
  if (field.empty()) return *this;
  room_ = room() - WidthOf(field);
  if (room_ < 0) return *this;
  text_ += gap();
  text_ += has_colour_ && !style.empty() ? fmt::format("\x1b[{}m{}\x1b[m", style, field) : std::string(field);
  return *this;
}

}  // namespace levada::cli
