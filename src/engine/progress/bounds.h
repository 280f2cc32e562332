#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// What keeps a ProgressReport small, whatever the pipeline meets.
namespace levada::progress {

inline constexpr std::size_t kShortText = 512;
inline constexpr std::size_t kLongText = 4096;
inline constexpr std::size_t kMostListed = 20;

/// At most `limit` bytes of `text`, ending between UTF-8 characters, and an ellipsis if there was more.
inline std::string Cut(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  for (int back = 0; back < 3 && (text[limit] & 0xC0) == 0x80; ++back) --limit;
  return std::string(text.substr(0, limit)) + "…";
}

/// Appends `item`, and forgets the oldest of a full list.
template <typename T>
void Remember(std::vector<T>& recent, T item) {
  if (recent.size() == kMostListed) recent.erase(recent.begin());
  recent.push_back(std::move(item));
}

}  // namespace levada::progress
