#include "base/strings.h"

#include <algorithm>
#include <ranges>

namespace levada {
namespace {

char Lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

std::string_view TrimSpace(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> SplitList(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator)) {
    const std::string_view trimmed = TrimSpace(std::string_view(part));
    if (!trimmed.empty()) parts.push_back(trimmed);
  }
  return parts;
}

std::string Enclosed(std::string_view text, char quote, std::string_view doubled) {
  std::string quoted(1, quote);
  quoted.reserve(text.size() + 2);
  const char* copied = text.begin();
  for (const char& c : text) {
    if (c != quote && std::ranges::none_of(doubled, [c](char each) { return each == c; })) continue;
    quoted.append(copied, &c + 1);
    copied = &c;
  }
  quoted.append(copied, text.end()).push_back(quote);
  return quoted;
}

std::string QuotedLabels(const std::vector<std::string>& labels) {
  std::string list;
  for (const std::string& label : labels) list += (list.empty() ? "" : ",") + Enclosed(label, '\'', "\\");
  return list;
}

std::string AsciiLower(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), Lower);
  return lower;
}

bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, Lower, Lower);
}

std::string ToHex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits(2 * bytes.size(), '0');
  for (char* digit = digits.data(); const unsigned char byte : bytes) {
    *digit++ = kDigits[byte >> 4];
    *digit++ = kDigits[byte & 15];
  }
  return digits;
}

std::optional<std::string> FromHex(std::string_view digits) {
  if (digits.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (const char* pair = digits.begin(); pair != digits.end(); pair += 2) {
    unsigned char byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace levada
