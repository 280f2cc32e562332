#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace levada {

/// The number that is the whole of `text`, if there is one and it fits.
template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::string_view TrimSpace(std::string_view text);

/// Removes `prefix` from `text` if it is there.
inline bool Consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// `text` between two of `quote`, with that and each character of `doubled` written twice.
std::string Enclosed(std::string_view text, char quote, std::string_view doubled = {});

/// As MySQL lists the labels of an ENUM or a SET.
std::string QuotedLabels(const std::vector<std::string>& labels);

/// The parts of `text` between separators, trimmed, less the empty ones.
std::vector<std::string_view> SplitList(std::string_view text, char separator);

std::string AsciiLower(std::string_view text);
bool EqualsIgnoringCase(std::string_view a, std::string_view b);

/// Two lower-case digits a byte.
std::string ToHex(std::string_view bytes);
std::optional<std::string> FromHex(std::string_view digits);

}  // namespace levada
